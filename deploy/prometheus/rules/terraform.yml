# The thresholds are the parser's flags. A rule holds while its alert is firing there, and for at least 2 minutes,
# so that an alert which came and went between two scrapes is still seen.
#
# team and terraform_project are there with --metric-labels. Add any other of those that you route by.
#
# increase() over a counter would miss the first alert ever, and one that follows a restart.
groups:
  - name: terraform
    rules:
      - alert: TerraformSlowProviderInit
        expr: |
          time() - max by (provider, team, terraform_project) (max_over_time(tfwalk_alert_last_fired_timestamp_seconds{alert="slow_provider_init"}[5m])) < 120
          or max by (provider, team, terraform_project) (tfwalk_alerts_firing{alert="slow_provider_init"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Provider {{ $labels.provider }} is slow to start
          description: Open its init span to see the phase, and the API call that it waits on.

      - alert: TerraformStalled
        expr: |
          time() - max by (team, terraform_project) (max_over_time(tfwalk_alert_last_fired_timestamp_seconds{alert="stalled"}[5m])) < 120
          or max by (team, terraform_project) (tfwalk_alerts_firing{alert="stalled"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Work in a Terraform run is late
          description: The parser's log names the resource, why its time is unusual, the workspace and the host.

      - alert: TerraformStateLockWait
        expr: |
          time() - max by (team, terraform_project) (max_over_time(tfwalk_alert_last_fired_timestamp_seconds{alert="state_lock"}[5m])) < 120
          or max by (team, terraform_project) (tfwalk_alerts_firing{alert="state_lock"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A Terraform run is waiting for the state lock
          description: Find the run that holds it. Force an unlock only if that run is dead.

      - alert: TerraformThrottled
        expr: |
          time() - max by (provider, team, terraform_project) (max_over_time(tfwalk_alert_last_fired_timestamp_seconds{alert="throttled"}[5m])) < 120
          or max by (provider, team, terraform_project) (tfwalk_alerts_firing{alert="throttled"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Retries of provider {{ $labels.provider }} take much of a run
          description: Lower -parallelism, or raise the API's quota.

      - alert: TerraformProviderCrash
        expr: |
          time() - max by (provider, team, terraform_project) (max_over_time(tfwalk_alert_last_fired_timestamp_seconds{alert="provider_crash"}[5m])) < 120
          or max by (provider, team, terraform_project) (tfwalk_alerts_firing{alert="provider_crash"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Provider {{ $labels.provider }} crashed
          description: The run's exception event has the stack. Plan again before the next apply.

      - alert: TerraformProviderInitHung
        expr: max by (provider, team, terraform_project) (tfwalk_provider_init_oldest_open_seconds) > 120
        labels: { severity: warning }
        annotations:
          summary: Provider {{ $labels.provider }} has been starting for over 2 minutes
          description: Terraform sets no limit on configuring a provider. Check its credentials and its route to the API.
