# In place of an Ingress: most controllers log whole URLs, and spool bodies to disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: proxy}
      securityContext:
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "80"}]
      containers:
        - name: main
          image: nginx:stable
          ports: [{name: http, containerPort: 80}, {name: https, containerPort: 443}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          readinessProbe:
            tcpSocket: {port: https}
          volumeMounts:
            - {name: config, mountPath: /etc/nginx, readOnly: true}
            - {name: scratch, mountPath: /run}
            - {name: scratch, mountPath: /var/cache/nginx}
      volumes:
        - name: config
          projected:
            sources:
              - configMap: {name: proxy}
              - secret:
                  name: tls
                  items: [{key: tls.crt, path: tls/tls.crt}, {key: tls.key, path: tls/tls.key}]
        - {name: scratch, emptyDir: {medium: Memory}}
---
apiVersion: v1
kind: Service
metadata:
  name: proxy
spec:
  type: LoadBalancer
  # Keeps the client's address, by which sign-ins are throttled.
  externalTrafficPolicy: Local
  selector: {app: proxy}
  ports: [{name: http, port: 80}, {name: https, port: 443}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: proxy}
