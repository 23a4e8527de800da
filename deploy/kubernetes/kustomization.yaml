apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, parser.yaml, exporter.yaml, serve.yaml, postgres.yaml]
images:
  # Build deploy/Dockerfile, push it to your registry, and name it here.
  - { name: registry.example.com/tfwalk, newName: registry.example.com/tfwalk, newTag: 0.2.0 }
