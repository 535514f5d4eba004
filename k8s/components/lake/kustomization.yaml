# The lake collector, nightly compaction and the daily report. Set TWEETPULSE_LAKE and the AWS_ variables.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [collector.yaml, jobs.yaml]
patches:
  - path: job-pod.yaml
    target: { kind: CronJob }
images:
  - { name: tweetpulse, newTag: 0.1.0 }
