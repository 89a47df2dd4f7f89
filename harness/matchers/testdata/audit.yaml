apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: owned}
spec:
  rules:
    - name: owner
      match: {any: [{resources: {kinds: [ConfigMap], namespaces: [default]}}]}
      validate:
        failureAction: Audit
        pattern: {metadata: {labels: {owner: "?*"}}}
