apiVersion: apps/v1
kind: Deployment
metadata:
  name: tweets-collector
  labels: { tweetpulse/service: "true" }
spec:
  replicas: 1
  selector:
    matchLabels: { app: tweets-collector }
  template:
    metadata:
      labels: { app: tweets-collector }
    spec:
      containers:
        - name: main
          command: [tweets-collector]
          resources:
            requests: { cpu: 200m, memory: 256Mi }
            limits: { memory: 512Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tweets-collector
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: tweets-collector }
