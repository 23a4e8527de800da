apiVersion: apps/v1
kind: Deployment
metadata:
  name: tfwalk-serve
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: tfwalk, app.kubernetes.io/component: serve }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tfwalk, app.kubernetes.io/component: serve }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      # A Service named tfwalk would otherwise set TFWALK_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: serve
          image: registry.example.com/tfwalk:0.2.0
          args: [serve, --host, 0.0.0.0, --port, "4680", --metrics-host, 0.0.0.0, --metrics-port, "9464"]
          envFrom:
            - configMapRef: { name: tfwalk }
            - secretRef: { name: tfwalk-kafka, optional: true }
            - secretRef: { name: tfwalk-parser, optional: true }
            - secretRef: { name: tfwalk-serve }
          ports:
            - { name: http, containerPort: 4680 }
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          # Not /readyz: while Kafka is down, history can still be read. A socket is the same with TLS and without.
          readinessProbe:
            tcpSocket: { port: http }
            timeoutSeconds: 10
          volumeMounts:
            - { name: tls, mountPath: /etc/tfwalk/tls, readOnly: true }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: tls, secret: { secretName: tfwalk-tls, optional: true } }
---
apiVersion: v1
kind: Service
metadata:
  name: tfwalk-serve
spec:
  selector: { app.kubernetes.io/name: tfwalk, app.kubernetes.io/component: serve }
  ports:
    - { name: http, port: 4680, targetPort: http }
