apiVersion: apps/v1
kind: Deployment
metadata:
  name: tweets-lake
spec:
  replicas: 1
  selector:
    matchLabels: { app: tweets-lake }
  template:
    metadata:
      labels: { app: tweets-lake }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: tmp, emptyDir: {} }
      containers:
        - name: main
          image: tweetpulse
          envFrom:
            - configMapRef: { name: tweetpulse }
            - secretRef: { name: tweetpulse }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command: [tweets-collector, --sink, lake]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 640Mi }
          ports: [{ name: http, containerPort: 8080 }]
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tweets-lake
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: tweets-lake }
