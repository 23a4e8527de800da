rule_files: [../rules/pipeline.yml]
evaluation_interval: 1m

tests:
  - name: a healthy pipeline raises nothing, even with a short restart and a burst of lag
    interval: 1m
    input_series:
      - { series: 'up{job="parser", instance="a"}', values: 1x4 0 1x20 }
      - { series: 'up{job="exporter", instance="b"}', values: 1x25 }
      - { series: 'up{job="another", instance="c"}', values: 0x25 }
      - { series: 'tfwalk_lag_seconds{job="parser", partition="0"}', values: 1x4 90 1x20 }
      - { series: 'tfwalk_dependency_up{job="parser", dependency="redis"}', values: 1x4 0 1x20 }
      - { series: 'tfwalk_outbox_bytes{job="tailer"}', values: 0x4 900 900 0x20 }
      - { series: 'tfwalk_dropped_total{job="parser", reason="unreadable"}', values: 0x25 }
      - { series: 'tfwalk_notices_total{job="parser", outcome="delivered"}', values: 0+1x25 }
      - { series: 'tfwalk_notices_total{job="parser", outcome="stale"}', values: 0+1x25 }
    promql_expr_test:
      - { expr: 'max_over_time(ALERTS{alertstate="firing"}[25m])', eval_time: 25m, exp_samples: [] }

  - name: a service that stops answering, and one that discovery forgets
    interval: 1m
    input_series:
      - { series: 'up{job="parser", instance="a"}', values: 1x4 0x10 }
      - { series: 'up{job="exporter", instance="b"}', values: 1x4 stale }
    alert_rule_test:
      - eval_time: 7m
        alertname: TfwalkServiceDown
        exp_alerts:
          - exp_labels: { job: parser, instance: a, severity: critical }
            exp_annotations:
              summary: The parser at a does not answer
              description: Read its log, and restart it. It goes on from where it was.
      - eval_time: 7m
        alertname: TfwalkServiceAbsent
        exp_alerts:
          - exp_labels: { job: exporter, severity: critical }
            exp_annotations:
              summary: No exporter is running
              description: Start one before Kafka's retention passes.

  - name: a serve that was there, and is gone
    interval: 1m
    input_series:
      - { series: 'up{job="parser", instance="a"}', values: 1x15 }
      - { series: 'up{job="exporter", instance="b"}', values: 1x15 }
      - { series: 'up{job="serve", instance="c"}', values: 1x4 stale }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="TfwalkServiceAbsent", job="serve"}', value: 1 }

  - name: pods under a job of another name
    interval: 1m
    input_series:
      - series: up{job="pods", instance="a", app_kubernetes_io_name="tfwalk", app_kubernetes_io_component="parser"}
        values: 1x9 0x10
      - { series: 'tfwalk_checkpoint_bytes_total{job="pods", instance="a"}', values: 0x9 stale }
      - { series: 'tfwalk_dependency_up{job="pods", instance="b", dependency="backend"}', values: 1x20 }
    promql_expr_test:
      - { expr: "max_over_time(ALERTS[9m])", eval_time: 9m, exp_samples: [] }
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples:
          - { labels: '{alertname="TfwalkServiceAbsent", job="parser"}', value: 1 }
          - { labels: '{alertname="TfwalkServiceDown", job="parser"}', value: 1 }

  - name: an outage, and the lag and backlog behind it
    interval: 1m
    input_series:
      - { series: 'tfwalk_dependency_up{job="exporter", dependency="backend"}', values: 0x15 }
      - { series: 'tfwalk_lag_seconds{job="exporter", partition="0"}', values: 0+60x15 }
      - { series: 'tfwalk_lag_seconds{job="exporter", partition="1"}', values: 0x15 }
      - { series: 'tfwalk_outbox_bytes{job="tailer", instance="t"}', values: 100+100x15 }
    alert_rule_test:
      - eval_time: 2m
        alertname: TfwalkDependencyDown
        exp_alerts:
          - exp_labels: { job: exporter, dependency: backend, severity: critical }
            exp_annotations:
              summary: The exporter cannot use its backend
              description: Its log has the reason. It retries by itself.
      - eval_time: 5m
        alertname: TfwalkLagging
        exp_alerts:
          - exp_labels: { job: exporter, severity: warning }
            exp_annotations:
              summary: The exporter is 5m 0s behind
              description: Add replicas, up to the number of partitions. Notices over 10 minutes late are not sent.
      - eval_time: 11m
        alertname: TfwalkTailerBacklog
        exp_alerts:
          - exp_labels: { job: tailer, instance: t, severity: warning }
            exp_annotations:
              summary: The tailer at t holds events that Kafka has not taken
              description: Keep its state directory until they are shipped.

  - name: a webhook that is down for ten minutes
    interval: 1m
    input_series:
      - { series: 'tfwalk_notices_total{job="parser", outcome="postponed"}', values: 0+4x10 40x10 }
    alert_rule_test:
      - eval_time: 5m
        alertname: TfwalkNoticesWaiting
        exp_alerts:
          - exp_labels: { job: parser, severity: warning }
            exp_annotations:
              summary: The parser cannot reach its alert webhook
              description: Its log has the alerts and the reason. It keeps trying for a day.
      - { eval_time: 15m, alertname: TfwalkNoticesWaiting, exp_alerts: [] }

  - name: a loss before the first scrape, and a later one
    interval: 1m
    input_series:
      - { series: 'tfwalk_dropped_total{job="parser", reason="unreadable"}', values: 1x19 2x20 }
      - { series: 'tfwalk_notices_total{job="parser", outcome="failed"}', values: 1x19 2x20 }
    alert_rule_test:
      - eval_time: 0m
        alertname: TfwalkDropping
        exp_alerts: &dropping
          - exp_labels: { job: parser, reason: unreadable, severity: warning }
            exp_annotations:
              summary: The parser dropped data (unreadable)
              description: Its log has the cause. Look for the records in the dead-letter topic.
      - { eval_time: 15m, alertname: TfwalkDropping, exp_alerts: [] }
      - { eval_time: 20m, alertname: TfwalkDropping, exp_alerts: *dropping }
      - { eval_time: 35m, alertname: TfwalkDropping, exp_alerts: [] }
      - eval_time: 0m
        alertname: TfwalkNoticesLost
        exp_alerts: &lost
          - exp_labels: { job: parser, severity: warning }
            exp_annotations:
              summary: The parser could not post an alert to its webhook
              description: Its log has the alert and the reason. Check --alert-webhook and --alert-format.
      - { eval_time: 15m, alertname: TfwalkNoticesLost, exp_alerts: [] }
      - { eval_time: 20m, alertname: TfwalkNoticesLost, exp_alerts: *lost }
