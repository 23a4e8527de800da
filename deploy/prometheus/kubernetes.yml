# For a Prometheus inside the cluster of deploy/kubernetes, whose account may list and watch pods. It names each job
# after the pod's component, as the rules and the dashboard expect. With the Prometheus Operator, use pod-monitor.yaml.
rule_files:
  - rules/*.yml

scrape_configs:
  - job_name: tfwalk
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        selectors: [{ role: pod, label: app.kubernetes.io/name=tfwalk }]
    relabel_configs:
      - { source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep }
      - { source_labels: [__meta_kubernetes_pod_phase], regex: Running, action: keep }
      - { source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], target_label: job }
      - { source_labels: [__meta_kubernetes_pod_name], target_label: instance }
