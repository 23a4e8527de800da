apiVersion: 1
providers:
  - name: tfwalk
    type: file
    options:
      path: /var/lib/grafana/dashboards
