# The pipeline's own health. While one of these fires, the absence of a Terraform alert means nothing.
groups:
  - name: tfwalk
    rules:
      - alert: TfwalkServiceDown
        # The second half is for the usual job that scrapes every annotated pod, and keeps the pod's labels.
        expr: |
          up{job=~"tailer|parser|exporter|serve"} == 0
          or label_replace(up{app_kubernetes_io_name="tfwalk"}, "job", "$1", "app_kubernetes_io_component", "(.+)") == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.job }} at {{ $labels.instance }} does not answer
          description: Read its log, and restart it. It goes on from where it was.

      # Discovery forgets a stopped container, so its `up` vanishes instead of going to 0. Tailers come and go.
      - alert: TfwalkServiceAbsent
        # The second halves know a service by a metric of its own, for a Prometheus that names its jobs otherwise.
        # A fleet need not have a serve, so it is missed only if there was one.
        expr: |
          (absent(up{job="parser"}) unless on () tfwalk_checkpoint_bytes_total)
          or (absent(up{job="exporter"}) unless on () tfwalk_dependency_up{dependency="backend"})
          or (absent(up{job="serve"}) and on () present_over_time(up{job="serve"}[7d]))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No {{ $labels.job }} is running
          description: Start one before Kafka's retention passes.

      - alert: TfwalkDependencyDown
        expr: min by (job, dependency) (tfwalk_dependency_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.job }} cannot use its {{ $labels.dependency }}
          description: Its log has the reason. It retries by itself.

      - alert: TfwalkLagging
        expr: max by (job) (tfwalk_lag_seconds) > 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.job }} is {{ $value | humanizeDuration }} behind
          description: Add replicas, up to the number of partitions. Notices over 10 minutes late are not sent.

      - alert: TfwalkTailerBacklog
        expr: min_over_time(tfwalk_outbox_bytes[2m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The tailer at {{ $labels.instance }} holds events that Kafka has not taken
          description: Keep its state directory until they are shipped.

      # The second half catches a count that rose before its first scrape.
      - alert: TfwalkDropping
        expr: |
          sum by (job, reason) (
            increase(tfwalk_dropped_total[10m]) > 0
            or (tfwalk_dropped_total > 0 unless last_over_time(tfwalk_dropped_total[1h] offset 10m))
          )
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.job }} dropped data ({{ $labels.reason }})
          description: Its log has the cause. Look for the records in the dead-letter topic.

      - alert: TfwalkNoticesWaiting
        expr: sum by (job) (increase(tfwalk_notices_total{outcome="postponed"}[2m])) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.job }} cannot reach its alert webhook
          description: Its log has the alerts and the reason. It keeps trying for a day.

      - alert: TfwalkNoticesLost
        expr: |
          sum by (job) (
            increase(tfwalk_notices_total{outcome=~"failed|dropped"}[10m]) > 0
            or (
              tfwalk_notices_total{outcome=~"failed|dropped"} > 0
              unless last_over_time(tfwalk_notices_total[1h] offset 10m)
            )
          )
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.job }} could not post an alert to its webhook
          description: Its log has the alert and the reason. Check --alert-webhook and --alert-format.
