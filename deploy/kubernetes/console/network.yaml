apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodes
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [web, worker, beat]}]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: proxy}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 8000}]
