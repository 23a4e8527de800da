# Tempo 3.0 as one process, on local disk. The keys were checked against its source; this file has not been run.
server:
  http_listen_port: 3200

distributor:
  receivers:
    otlp:
      protocols:
        grpc:
          endpoint: 0.0.0.0:4317
        http:
          endpoint: 0.0.0.0:4318

live_store:
  wal:
    # A span arrives when it ends. With the default, 2m, a search at the time it began would miss it.
    ingestion_time_range_slack: 720h

storage:
  trace:
    backend: local
    blocklist_poll: 30s
    wal:
      path: /var/tempo/wal
    local:
      path: /var/tempo/blocks

overrides:
  defaults:
    global:
      # Room for --detail full. Past this Tempo drops spans, and still answers with success.
      max_bytes_per_trace: 50000000
    compaction:
      # Counted from the spans' own time, so it must exceed the slack above, or an old log is deleted on arrival.
      block_retention: 2160h

usage_report:
  reporting_enabled: false
