# The whole pipeline on one machine; see docs/guides/pipeline.md. Every port is on loopback.
#   sh deploy/compose-secrets               makes the secrets in .env, and prints the link to the page
#   docker compose up                       Jaeger at http://localhost:16686
#   docker compose exec serve tfwalk token create payments --projects 'payments/*' --send --read
#                                           a team's token. Runners reach only serve, at http://127.0.0.1:4680
#   docker compose --profile grafana up     and Grafana at http://localhost:3000
name: tfwalk

x-tfwalk: &tfwalk
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  healthcheck:
    # The image has no curl.
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /readyz HTTP/1.0\r\nHost:127.0.0.1\r\n\r\n' >&3 && grep -q '^HTTP/1.1 200' <&3
    interval: 15s
    start_period: 60s

x-environment: &environment
  TFWALK_BROKERS: kafka:19092
  # For Prometheus, on the network of these containers. The port is not published.
  TFWALK_METRICS_HOST: 0.0.0.0
  TFWALK_METRICS_PORT: "9464"

x-password: &password ${TFWALK_PASSWORD:-${TFWALK_TOKEN:?run sh deploy/compose-secrets first}}

x-runs: &runs
  <<: *environment
  TFWALK_REDIS: redis://redis:6379
  TFWALK_TRACE_URL: http://localhost:16686/trace/{traceId}
  TFWALK_PAGE_URL: http://127.0.0.1:4680
  TFWALK_ALERT_WEBHOOK: ${TFWALK_ALERT_WEBHOOK:-}
  TFWALK_ALERT_FORMAT: ${TFWALK_ALERT_FORMAT:-json}
  TFWALK_TEAM_WEBHOOKS: ${TFWALK_TEAM_WEBHOOKS:-}

services:
  tailer:
    <<: *tfwalk
    command: [tail, /logs, --state, /var/lib/tfwalk]
    hostname: compose
    group_add: ["${TFWALK_LOGS_GROUP:-1000}"]
    environment: *environment
    volumes:
      - ${TFWALK_LOGS:-./deploy/logs}:/logs:ro
      - tailer:/var/lib/tfwalk
    depends_on: [kafka]

  parser:
    <<: *tfwalk
    command: [parser]
    environment: *runs
    depends_on: [kafka, redis]

  exporter:
    <<: *tfwalk
    command: [exporter, --otlp, "http://jaeger:4318"]
    environment: *environment
    depends_on: [kafka, jaeger]

  # A published port needs an address other than the container's loopback, and that needs a token.
  serve:
    <<: *tfwalk
    command: [serve, --host, 0.0.0.0, --port, "4680"]
    ports: ["127.0.0.1:4680:4680"]
    environment:
      <<: *runs
      TFWALK_DATABASE: postgres://tfwalk@postgres:5432/tfwalk
      PGPASSWORD: *password
      TFWALK_TOKEN: ${TFWALK_TOKEN:?run sh deploy/compose-secrets first}
    depends_on: [kafka, redis, postgres]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: tfwalk
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]

  # It has no login, and so no published port. For `--brokers 127.0.0.1:9092`, publish "127.0.0.1:9092:9092".
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: "1"
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,NET://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,NET://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,NET:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NET
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]

  jaeger:
    image: jaegertracing/jaeger:2.21.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686", "127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]

  exporter-tempo:
    <<: *tfwalk
    profiles: [grafana]
    command: [exporter, --group, tempo, --otlp, "http://tempo:4318"]
    environment: *environment
    depends_on: [kafka, tempo]

  tempo:
    image: grafana/tempo:3.0.3
    profiles: [grafana]
    restart: unless-stopped
    command: [-target=all, -config.file=/etc/tempo.yaml]
    volumes: ["./deploy/tempo/tempo.yaml:/etc/tempo.yaml:ro", "tempo:/var/tempo"]

  prometheus:
    image: prom/prometheus:v3.14.0
    profiles: [grafana]
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  alertmanager:
    image: prom/alertmanager:v0.34.1
    profiles: [grafana]
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./deploy/alertmanager:/etc/alertmanager:ro"]

  grafana:
    image: grafana/grafana:13.0.1
    profiles: [grafana]
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: *password
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/var/lib/grafana/dashboards:ro
    depends_on: [prometheus, tempo]

volumes:
  kafka:
  postgres:
  prometheus:
  redis:
  tailer:
  tempo:
