apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: explicit}
spec:
  rules:
    - name: pull
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {message: state a pull policy, pattern: {spec: {containers: [{imagePullPolicy: "?*"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: misspelt}
spec:
  rules:
    - name: pull
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {patern: {}}
