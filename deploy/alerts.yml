groups:
  - name: tweetpulse
    rules:
      - alert: TweetpulseSilent
        expr: (sum(increase(tweetpulse_records_out_total{stage="tweets-collector"}[30m])) or vector(0)) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Nothing has been stored for 30 minutes. Widen the window if the subject is a quiet one.
      - alert: TweetpulseSourceDown
        expr: tweetpulse_source_up == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.source }} is not being read. The ingest log says why, and what to do."
      - alert: TweetpulseSourceGap
        expr: increase(tweetpulse_source_gaps_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} has a gap that could not be filled."
      # Kafka keeps records for seven days. This fires when a group is about an hour behind, or has stopped.
      - alert: TweetpulseLag
        expr: |
          max by (group) (tweetpulse_consumer_lag_records)
            > on (group) (
              label_replace(sum by (stage) (increase(tweetpulse_records_in_total[1h])), "group", "$1", "stage", "(.+)")
              or on (group) 0 * max by (group) (tweetpulse_consumer_lag_records)
            )
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.group }} has more waiting than it did in the last hour. Records expire if it stays behind."
      - alert: TweetpulseDeadLetters
        expr: max(tweetpulse_dead_letters) > 0
        labels: { severity: warning }
        annotations:
          summary: Records could not be handled. Run `tweetpulse dead-letters list`.
      - alert: TweetpulseRecordsLost
        expr: sum by (stage) (increase(tweetpulse_records_lost_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: Kafka expired records before {{ $labels.stage }} read them.
