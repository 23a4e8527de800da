# One PostgreSQL with no backup. For a managed one, leave this file out and change TFWALK_DATABASE in settings.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tfwalk-postgres
spec:
  serviceName: tfwalk-postgres
  selector:
    matchLabels: { app.kubernetes.io/name: tfwalk-postgres }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tfwalk-postgres }
    spec:
      automountServiceAccountToken: false
      # The image's own user.
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:15-bookworm
          env:
            - { name: POSTGRES_USER, value: tfwalk }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: tfwalk-serve, key: PGPASSWORD }
            # A new volume has lost+found in it, and initdb wants an empty directory.
            - { name: PGDATA, value: /var/lib/postgresql/data/tfwalk }
          ports:
            - { name: postgres, containerPort: 5432 }
          readinessProbe:
            exec: { command: [pg_isready, --host, 127.0.0.1, --username, tfwalk] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: tfwalk-postgres
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: tfwalk-postgres }
  ports:
    - { name: postgres, port: 5432 }
