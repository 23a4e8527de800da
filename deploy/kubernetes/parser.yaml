apiVersion: apps/v1
kind: Deployment
metadata:
  name: tfwalk-parser
spec:
  replicas: 2
  # Parsers of two builds must not share the group.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: tfwalk, app.kubernetes.io/component: parser }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tfwalk, app.kubernetes.io/component: parser }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      # A Service named tfwalk-redis would otherwise add TFWALK_REDIS_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: parser
          image: registry.example.com/tfwalk:0.2.0
          args: [parser, --metrics-host, 0.0.0.0, --metrics-port, "9464"]
          envFrom:
            - configMapRef: { name: tfwalk }
            - secretRef: { name: tfwalk-kafka, optional: true }
            - secretRef: { name: tfwalk-parser, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
