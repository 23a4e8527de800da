# Any flag can be set here by its TFWALK_* variable. Passwords go in the Secrets tfwalk-kafka (TFWALK_KAFKA_PASSWORD)
# and tfwalk-parser (TFWALK_REDIS_PASSWORD, TFWALK_ALERT_WEBHOOK), and a backend's key in tfwalk-exporter
# (OTEL_EXPORTER_OTLP_HEADERS).
apiVersion: v1
kind: ConfigMap
metadata:
  name: tfwalk
data:
  TFWALK_BROKERS: kafka:9092
  TFWALK_REDIS: redis://redis:6379
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
