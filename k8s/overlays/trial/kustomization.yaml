# Made-up posts, with a Kafka and an Elasticsearch of its own. Each is one node without a password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tweetpulse-trial
resources: [../../base, namespace.yaml, kafka.yaml, elasticsearch.yaml]
configMapGenerator:
  - name: tweetpulse
    behavior: merge
    literals: [TWEETPULSE_DEMO=true, TWEETPULSE_PUBLIC_READ=true, TWEETPULSE_ALLOW_HOST=localhost]
secretGenerator:
  - name: tweetpulse
