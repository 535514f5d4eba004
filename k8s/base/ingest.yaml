# One at a time: a StatefulSet starts the new pod only after the old one has gone, and X allows one connection.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tweets-ingest
  labels: { tweetpulse/service: "true" }
spec:
  replicas: 1
  serviceName: tweets-ingest
  selector:
    matchLabels: { app: tweets-ingest }
  template:
    metadata:
      labels: { app: tweets-ingest }
    spec:
      containers:
        - name: main
          command: [tweets-ingest]
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 768Mi }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: tweets-ingest
spec:
  selector: { app: tweets-ingest }
  ports: [{ name: http, port: 8081, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tweets-ingest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: tweets-ingest }
