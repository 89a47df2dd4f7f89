apiVersion: landfall.test/v1
kind: Scenario
name: fleet
description: Gives every kind of component something to do.
topology:
  members: [{name: east, kyverno: {}, nodes: [{name: node, count: 2}]}]
steps:
  - cluster: east
    apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: pin}
        spec:
          rules:
            - name: pin
              match: {any: [{resources: {kinds: [Pod]}}]}
              mutate: {patchStrategicMerge: {spec: {nodeSelector: {kubernetes.io/hostname: node-2}}}}
  - apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: web}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: web}]
          placement: {clusterAffinity: {clusterNames: [east]}}
      - web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east]}
      - {pods: deployment/web, nodes: [node-2]}
