rule_files: [../rules/terraform.yml]
evaluation_interval: 30s

# Time starts at 0 here, so a gauge of 600 is an alert that fired at 10m.
tests:
  - name: fires on the first sample ever, and resolves 2 minutes after the event
    interval: 1m
    input_series:
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init", provider="aws", instance="a"}
        values: _x10 600x20
    alert_rule_test:
      - { eval_time: 9m, alertname: TerraformSlowProviderInit, exp_alerts: [] }
      - eval_time: 10m
        alertname: TerraformSlowProviderInit
        exp_alerts: &slow
          - exp_labels: { provider: aws, severity: warning }
            exp_annotations:
              summary: Provider aws is slow to start
              description: Open its init span to see the phase, and the API call that it waits on.
      - { eval_time: 11m30s, alertname: TerraformSlowProviderInit, exp_alerts: *slow }
      - { eval_time: 12m, alertname: TerraformSlowProviderInit, exp_alerts: [] }
      - { eval_time: 10m, alertname: TerraformProviderCrash, exp_alerts: [] }

  - name: fires again after a restart, and outlives a process that is scraped once
    interval: 1m
    input_series:
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init", provider="aws", instance="a"}
        values: 0x4 stale _x4 600 stale
    alert_rule_test:
      - { eval_time: 9m, alertname: TerraformSlowProviderInit, exp_alerts: [] }
      - { eval_time: 11m30s, alertname: TerraformSlowProviderInit, exp_alerts: *slow }

  - name: is one alert for two replicas, and holds while an init stays open
    interval: 1m
    input_series:
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init", provider="aws", instance="a"}
        values: 0x20
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init", provider="aws", instance="b"}
        values: 0x20
      - series: tfwalk_alerts_firing{alert="slow_provider_init", provider="aws", instance="b"}
        values: 1x9 0x10
      - series: tfwalk_provider_init_oldest_open_seconds{provider="aws", instance="b"}
        values: 15+60x9 0x10
    alert_rule_test:
      - { eval_time: 1m, alertname: TerraformSlowProviderInit, exp_alerts: *slow }
      - { eval_time: 9m, alertname: TerraformSlowProviderInit, exp_alerts: *slow }
      - { eval_time: 10m, alertname: TerraformSlowProviderInit, exp_alerts: [] }
      - { eval_time: 1m, alertname: TerraformProviderInitHung, exp_alerts: [] }
      - eval_time: 2m
        alertname: TerraformProviderInitHung
        exp_alerts:
          - exp_labels: { provider: aws, severity: warning }
            exp_annotations:
              summary: Provider aws has been starting for over 2 minutes
              description: Terraform sets no limit on configuring a provider. Check its credentials and its route to the API.
      - { eval_time: 10m, alertname: TerraformProviderInitHung, exp_alerts: [] }

  - name: stays quiet when a new Prometheus meets an old event
    interval: 1m
    input_series:
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init", provider="aws"}
        values: _x30 60x5
    alert_rule_test:
      - { eval_time: 30m, alertname: TerraformSlowProviderInit, exp_alerts: [] }

  - name: each other kind fires on its own first sample, and resolves
    interval: 1m
    input_series:
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="stalled"}
        values: _x5 300x20
      - series: tfwalk_alerts_firing{alert="stalled"}
        values: _x6 1x3 0x15
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="state_lock"}
        values: _x10 600x15
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="throttled", provider="aws"}
        values: _x15 900x10
      - series: tfwalk_alert_last_fired_timestamp_seconds{alert="provider_crash", provider="vcd"}
        values: _x20 1200x5
    alert_rule_test:
      - eval_time: 5m
        alertname: TerraformStalled
        exp_alerts: &stalled
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Work in a Terraform run is late
              description: The parser's log names the resource, why its time is unusual, the workspace and the host.
      - { eval_time: 9m, alertname: TerraformStalled, exp_alerts: *stalled }
      - { eval_time: 10m, alertname: TerraformStalled, exp_alerts: [] }
      - eval_time: 10m
        alertname: TerraformStateLockWait
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A Terraform run is waiting for the state lock
              description: Find the run that holds it. Force an unlock only if that run is dead.
      - { eval_time: 15m, alertname: TerraformStateLockWait, exp_alerts: [] }
      - eval_time: 15m
        alertname: TerraformThrottled
        exp_alerts:
          - exp_labels: { provider: aws, severity: warning }
            exp_annotations:
              summary: Retries of provider aws take much of a run
              description: Lower -parallelism, or raise the API's quota.
      - { eval_time: 20m, alertname: TerraformThrottled, exp_alerts: [] }
      - eval_time: 20m
        alertname: TerraformProviderCrash
        exp_alerts:
          - exp_labels: { provider: vcd, severity: warning }
            exp_annotations:
              summary: Provider vcd crashed
              description: The run's exception event has the stack. Plan again before the next apply.
      - { eval_time: 25m, alertname: TerraformProviderCrash, exp_alerts: [] }
