# Any flag can be set here by its TFWALK_* variable. Passwords go in the Secrets tfwalk-kafka (TFWALK_KAFKA_PASSWORD)
# and tfwalk-parser (TFWALK_REDIS_PASSWORD, TFWALK_ALERT_WEBHOOK, TFWALK_TEAM_WEBHOOKS; serve reads it too), and a
# backend's key in tfwalk-exporter (OTEL_EXPORTER_OTLP_HEADERS). The Secret tfwalk-serve must exist, with TFWALK_TOKEN and
# PGPASSWORD. Runners get none of this: only the address of serve, and a token from
#   kubectl exec deploy/tfwalk-serve -- tfwalk token create NAME --projects 'NAME/*' --send
apiVersion: v1
kind: ConfigMap
metadata:
  name: tfwalk
data:
  TFWALK_BROKERS: kafka:9092
  TFWALK_REDIS: redis://redis:6379
  TFWALK_DATABASE: postgres://tfwalk@tfwalk-postgres:5432/tfwalk
  # Notices link to the page here. Change it from the address of `kubectl port-forward` to that of your ingress.
  TFWALK_PAGE_URL: http://localhost:4680
  # For serve to speak TLS itself, make the Secret tfwalk-tls (`kubectl create secret tls`, or cert-manager), and set:
  # TFWALK_TLS_CERT: /etc/tfwalk/tls/tls.crt
  # TFWALK_TLS_KEY: /etc/tfwalk/tls/tls.key
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
