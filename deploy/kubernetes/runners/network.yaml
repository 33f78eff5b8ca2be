# Nothing comes in, since runners poll. Out: DNS, the console's proxy, and public addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: runners
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: sandwatch}
          podSelector:
            matchLabels: {app: proxy}
      ports: [{port: 443}]
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
