# It needs a Secret named tweetpulse with TWEETPULSE_TOKEN. Any other option may go in that, or in the ConfigMap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [ingest.yaml, processor.yaml, collector.yaml, api.yaml]
patches:
  - path: service-pod.yaml
    target: { labelSelector: tweetpulse/service=true }
images:
  - { name: tweetpulse, newTag: 0.1.0 }
configMapGenerator:
  - name: tweetpulse
    literals:
      - TWEETPULSE_KAFKA=kafka:19092
      - TWEETPULSE_ELASTICSEARCH=http://elasticsearch:9200
      - TWEETPULSE_LISTEN=0.0.0.0:8080
      - TWEETPULSE_DATA_DIR=/data
      - TWEETPULSE_LOG_FORMAT=json
