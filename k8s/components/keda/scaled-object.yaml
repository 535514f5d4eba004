apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tweets-processor
spec:
  scaleTargetRef: { name: tweets-processor }
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: TWEETPULSE_KAFKA
        consumerGroup: tweets-processor
        topic: tweets-ingest
        # A few seconds of work for one processor, and well over what it has done but not yet committed.
        lagThreshold: "20000"
        offsetResetPolicy: earliest
