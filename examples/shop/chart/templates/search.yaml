apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: search
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 1, memory: {{ .Values.search.memory }}}
