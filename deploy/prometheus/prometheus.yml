global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

# Compose gives a scaled service one address for each replica. The rules rely on these job names.
scrape_configs:
  - job_name: tailer
    dns_sd_configs:
      - { names: [tailer], type: A, port: 9464 }
  - job_name: parser
    dns_sd_configs:
      - { names: [parser], type: A, port: 9464 }
  - job_name: exporter
    dns_sd_configs:
      - { names: [exporter, exporter-tempo], type: A, port: 9464 }
  - job_name: serve
    dns_sd_configs:
      - { names: [serve], type: A, port: 9464 }
