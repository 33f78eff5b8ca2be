# Hands nginx.conf to ../kubernetes, which cannot read files outside its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: proxy
    files: [nginx.conf]
    literals: ["web-nodes.conf=server web:8000 max_fails=0;"]
