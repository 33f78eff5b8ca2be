apiVersion: v1
kind: Namespace
metadata:
  name: sandwatch-runners
  labels:
    # The stricter levels forbid what bubblewrap needs, below.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: runner
spec:
  replicas: 2
  selector:
    matchLabels: {app: runner}
  template:
    metadata:
      labels: {app: runner}
    spec:
      # Only on nodes that are labelled for it, and whose taint keeps other pods away.
      nodeSelector: {sandwatch-runners: "true"}
      tolerations: [{key: sandwatch-runners, operator: Exists, effect: NoSchedule}]
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A user namespace for the pod, without which /proc cannot be unmasked.
      hostUsers: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
        # It takes calls on 127.0.0.1, so add your agent's harness to this pod.
        - name: runner
          image: sandwatch-runner
          args: [runner]
          env:
            - {name: SANDWATCH_URL, value: "https://sandwatch.example.com"}
            - name: SANDWATCH_TOKEN
              valueFrom:
                secretKeyRef: {name: enrolment, key: token}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # So that it can make each sandbox's namespaces and /proc. It filters their syscalls.
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: state, mountPath: /var/lib/sandwatch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {medium: Memory}}
