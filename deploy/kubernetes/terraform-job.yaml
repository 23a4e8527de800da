# An unmodified Terraform with tfwalk beside it. Needs Kubernetes 1.29 or later, for sidecar containers.
apiVersion: v1
kind: ConfigMap
metadata:
  name: terraform-example
data:
  main.tf: |
    resource "terraform_data" "first" {
      provisioner "local-exec" { command = "sleep 1" }
    }
    resource "terraform_data" "second" {
      input = terraform_data.first.id
    }
---
# The sidecar's outbox outlasts the pod, so the next Job ships what this one could not. One Job uses it at a time.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: terraform-apply-tfwalk
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: terraform-apply
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      # Time for Terraform to stop, if the pod is deleted, and then for the sidecar to drain.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # It has no probes: a sidecar that is not ready must not hold Terraform back.
        - name: tfwalk
          image: registry.example.com/tfwalk:0.2.0
          restartPolicy: Always
          # Kubernetes stops a sidecar only after Terraform has exited, so whatever is open then is over.
          args: [tail, /var/log/terraform, --state, /var/lib/tfwalk, --end-on-stop, --ship-timeout, 60s]
          envFrom:
            # It has TFWALK_TOKEN. A Secret that must exist would hold Terraform back when it is missing.
            - secretRef: { name: tfwalk-runner, optional: true }
          env:
            # https:// once serve has a certificate.
            - { name: TFWALK_SERVER, value: "http://tfwalk-serve:4680" }
            # A log does not say its project, and the token must cover it.
            - { name: TFWALK_PROJECT, value: example/apply }
            - { name: TF_WORKSPACE, value: default }
            - { name: OTEL_RESOURCE_ATTRIBUTES, value: cicd.pipeline.name=terraform-apply }
          volumeMounts:
            - { name: log, mountPath: /var/log/terraform, readOnly: true }
            - { name: state, mountPath: /var/lib/tfwalk }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: terraform
          image: hashicorp/terraform:1.15.5
          workingDir: /workspace
          command: [sh, -ec]
          args:
            - |
              cp /configuration/main.tf .
              terraform init -input=false
              exec terraform apply -input=false -auto-approve
          env:
            - { name: HOME, value: /workspace }
            - { name: TMPDIR, value: /workspace }
            - { name: TF_LOG, value: trace }
            - { name: TF_LOG_PATH, value: /var/log/terraform/terraform.log }
            # These halve the log, and no span comes from them.
            - { name: TF_LOG_SDK_FRAMEWORK, value: "off" }
            - { name: TF_LOG_SDK_HELPER_SCHEMA, value: "off" }
            - { name: TF_LOG_SDK_MUX, value: "off" }
          volumeMounts:
            - { name: log, mountPath: /var/log/terraform }
            - { name: configuration, mountPath: /configuration }
            - { name: workspace, mountPath: /workspace }
          securityContext: *restricted
      volumes:
        # No sizeLimit: to pass one would evict the pod in the middle of an apply.
        - { name: log, emptyDir: {} }
        - { name: state, persistentVolumeClaim: { claimName: terraform-apply-tfwalk } }
        - { name: workspace, emptyDir: {} }
        - { name: configuration, configMap: { name: terraform-example } }
