apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: guard}
spec:
  background: false
  rules:
    - name: frozen
      match: {any: [{resources: {kinds: [ConfigMap], operations: [UPDATE]}}]}
      validate: {failureAction: Audit, pattern: {data: {state: open}}}
    - name: kept
      match: {any: [{resources: {kinds: [ConfigMap], names: [closed], operations: [DELETE]}}]}
      validate: {failureAction: Enforce, message: it stays, deny: {}}
