apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: main
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: services}
          volumeMounts:
            - {name: keys, mountPath: /etc/sandwatch/keys, readOnly: true}
            - {name: data, mountPath: /var/lib/sandwatch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: keys, secret: {secretName: keys, defaultMode: 0440}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
