# For the Prometheus Operator. Apply it beside deploy/kubernetes, with any label that your podMonitorSelector asks for.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tfwalk
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tfwalk }
  # Makes the jobs `parser`, `exporter` and `serve`, as the rules and the dashboard expect.
  jobLabel: app.kubernetes.io/component
  podMetricsEndpoints:
    - { port: metrics, interval: 15s }
