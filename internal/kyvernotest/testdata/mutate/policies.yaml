apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: sidecar}
spec:
  rules:
    - name: add
      match: {any: [{resources: {kinds: [Pod]}}]}
      mutate:
        patchStrategicMerge:
          spec:
            containers: [{name: proxy, image: "proxy:1"}]
            volumes: [{name: scratch, emptyDir: {}}]
    - name: break
      match: {any: [{resources: {kinds: [Pod], names: [broken]}}]}
      mutate: {patchStrategicMerge: {metadata: {labels: {copy: "{{ request.object.spec.nothing }}"}}}}
    - name: stamp
      match: {any: [{resources: {kinds: [Secret]}}]}
      mutate: {patchStrategicMerge: {data: {stamp: aHVzaC1zdGFtcA==}}}
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: label}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: 'Object{metadata: Object.metadata{labels: {"team": "a"}}}'}
