apiVersion: batch/v1
kind: CronJob
metadata:
  name: tweets-compact
spec:
  schedule: "30 2 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              command: [tweetpulse, lake, compact]
              # About 300 MB for each million tweets in the lake.
              resources:
                requests: { cpu: 500m, memory: 1Gi }
                limits: { memory: 4Gi }
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: tweets-report
spec:
  schedule: "15 0 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          volumes:
            - name: reports
              persistentVolumeClaim: { claimName: tweets-reports }
          containers:
            - name: main
              command: [tweetpulse, report, --output, /data]
              volumeMounts: [{ name: reports, mountPath: /data }]
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 1Gi }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tweets-reports
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
