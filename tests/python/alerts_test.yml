rule_files: [../../deploy/alerts.yml]
tests:
  # The processors keep up. The collector has gone, and its lag grows.
  - interval: 1m
    input_series:
      - { series: 'tweetpulse_consumer_lag_records{group="tweets-processor"}', values: 50+0x60 }
      - { series: 'tweetpulse_records_in_total{stage="tweets-processor"}', values: 0+1000x60 }
      - { series: 'tweetpulse_consumer_lag_records{group="tweets-collector"}', values: 0+1000x60 }
    promql_expr_test:
      - expr: count by (alertname, group) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="TweetpulseLag", group="tweets-collector"}', value: 1 }
          - { labels: '{alertname="TweetpulseSilent"}', value: 1 }
