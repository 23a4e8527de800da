route:
  # For Slack: put an incoming webhook's URL in the file slack-url beside this one, and change this to `slack`.
  receiver: nobody
  # Only alerts that tfwalk posts itself have an alert_id. Each of those is one run's, and gets its own message.
  group_by: [alertname, provider, job, team, terraform_project, alert_id]
  group_wait: 10s
  group_interval: 30s
  repeat_interval: 12h

inhibit_rules:
  - source_matchers: ['alertname="TfwalkDependencyDown"']
    target_matchers: ['alertname=~"TfwalkLagging|TfwalkTailerBacklog"']
    equal: [job]

receivers:
  # Alerts show on Alertmanager's own page, and go nowhere else.
  - name: nobody

  - name: slack
    slack_configs:
      - api_url_file: /etc/alertmanager/slack-url
        send_resolved: true
        # Alertmanager escapes nothing, and its default title and fallback quote labels, which come from logs.
        title: '{{ template "tfwalk.title" . }}'
        fallback: '{{ template "tfwalk.title" . }}'
        text: '{{ template "tfwalk.text" . }}'
        title_link: "{{ or .CommonAnnotations.trace_url .ExternalURL }}"
        mrkdwn_in: [pretext]

templates:
  - "*.tmpl"
