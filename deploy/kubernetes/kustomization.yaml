# See docs/production.md for the Secrets that this expects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [console, runners]
images:
  # Add `newName`, for where you have pushed them.
  - {name: sandwatch, newTag: 0.1.0}
  - {name: sandwatch-runner, newTag: 0.1.0}
