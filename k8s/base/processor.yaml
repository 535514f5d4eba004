apiVersion: apps/v1
kind: Deployment
metadata:
  name: tweets-processor
  labels: { tweetpulse/service: "true" }
spec:
  selector:
    matchLabels: { app: tweets-processor }
  template:
    metadata:
      labels: { app: tweets-processor }
    spec:
      containers:
        - name: main
          command: [tweets-processor]
          # It runs one model thread for each whole core of its limit.
          resources:
            requests: { cpu: "1", memory: 256Mi }
            limits: { cpu: "1", memory: 512Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tweets-processor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: tweets-processor }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tweets-processor
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: tweets-processor }
  minReplicas: 1
  # One for each partition.
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
