apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-host-path}
spec:
  rules:
    - name: volumes
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        failureAction: Enforce
        pattern:
          spec:
            =(volumes):
              - X(hostPath): null
