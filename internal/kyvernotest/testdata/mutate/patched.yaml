apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: proxy, image: "proxy:1"}, {name: app, image: "app:1"}]
  volumes: [{name: scratch, emptyDir: {}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: a}}}
