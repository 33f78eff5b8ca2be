apiVersion: v1
kind: Namespace
metadata:
  name: sandwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
