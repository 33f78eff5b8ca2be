apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sandwatch
resources: [namespace.yaml, web.yaml, background.yaml, proxy.yaml, network.yaml, ../../nginx]
configMapGenerator:
  - name: settings
    literals:
      - SANDWATCH_PUBLIC_URL=https://sandwatch.example.com
      - SANDWATCH_KEYS_DIR=/etc/sandwatch/keys
      # Your pods' range. network.yaml keeps all but the proxy and Prometheus from the web pods.
      - SANDWATCH_TRUSTED_PROXIES=10.244.0.0/16
patches:
  - path: every-pod.yaml
    target: {kind: Deployment}
  - path: every-node.yaml
    target: {kind: Deployment, name: web|worker|beat}
