# A start for your own overlay: existing servers, KEDA and a lake.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tweetpulse
resources: [../../base]
components: [../../components/keda, ../../components/lake]
images:
  - { name: tweetpulse, newName: registry.example.org/tweetpulse }
configMapGenerator:
  - name: tweetpulse
    behavior: merge
    literals:
      # KEDA connects from its own namespace, so this name and those that Kafka advertises must be full ones.
      - TWEETPULSE_KAFKA=kafka.streaming.svc:9092
      - TWEETPULSE_ELASTICSEARCH=http://elasticsearch.search.svc:9200
      - TWEETPULSE_LAKE=s3://tweetpulse/lake
