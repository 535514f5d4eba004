apiVersion: apps/v1
kind: Deployment
metadata:
  name: tweets-api
  labels: { tweetpulse/service: "true" }
spec:
  replicas: 2
  selector:
    matchLabels: { app: tweets-api }
  template:
    metadata:
      labels: { app: tweets-api }
    spec:
      containers:
        - name: main
          command: [tweets-api]
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          lifecycle:
            # Requests still arrive until the Service has dropped this pod.
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: tweets-api
spec:
  selector: { app: tweets-api }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tweets-api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: tweets-api }
