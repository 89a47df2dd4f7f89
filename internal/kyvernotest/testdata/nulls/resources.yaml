apiVersion: v1
kind: Pod
metadata: {name: mounts}
spec:
  containers: [{name: main, image: pause}]
  volumes: [{name: host, hostPath: {path: /var}}]
