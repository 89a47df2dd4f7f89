apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: furnish}
spec:
  rules:
    - name: network
      match: {any: [{resources: {kinds: [Namespace], names: ["team-*"]}}]}
      generate:
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        name: closed
        namespace: "{{ request.object.metadata.name }}"
        data: {spec: {podSelector: {}}}
    - name: copy
      match: {any: [{resources: {kinds: [Namespace], names: ["team-*"]}}]}
      generate:
        apiVersion: v1
        kind: ConfigMap
        name: settings
        namespace: "{{ request.object.metadata.name }}"
        clone: {namespace: platform, name: settings}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: roster}
spec:
  rules:
    - name: enrol
      match: {any: [{resources: {kinds: [Namespace], names: ["team-*"]}}]}
      mutate:
        targets: [{apiVersion: v1, kind: ConfigMap, namespace: platform, name: roster}]
        patchStrategicMerge: {data: {latest: "{{ request.object.metadata.name }}"}}
