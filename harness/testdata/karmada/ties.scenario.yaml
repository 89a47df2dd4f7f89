apiVersion: landfall.test/v1
kind: Scenario
name: an-exact-count-is-luck
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/weights-equal.yaml, ../../../fixtures/karmada/web.yaml]
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, replicas: {east: 2, west: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-workload-keeps-its-uid
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/weights-equal.yaml, ../../../fixtures/karmada/web-with-config.yaml]
  - scale: {deployment/web: 2}
    expect:
      - {propagation: deployment/web, replicas: {east: 1, west: 1}}
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, replicas: {east: {min: 1, max: 2}, west: {min: 1, max: 2}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: no-tie
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/weights-dynamic.yaml, ../../../fixtures/karmada/web.yaml]
    expect:
      - {propagation: deployment/web, replicas: {east: 1, west: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: static-weights-favour-the-first-name-or-the-last
topology: single-nodes.yaml
steps:
  - apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: web}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
          placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}
      - ../../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, replicas: {south: 1, east: {max: 1}, west: {max: 1}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: equal-regions
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/spread-two-regions.yaml, ../../../fixtures/karmada/web.yaml]
    expect:
      - {propagation: deployment/web, spread: {by: region, domains: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: aggregated-stays-with-its-dependencies
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/aggregated.yaml, ../../../fixtures/karmada/web-with-config.yaml]
  - patch: {propagationpolicy/web: {spec: {propagateDeps: true}}}
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, spread: {by: cluster, domains: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: aggregated-leaves-either-member
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/weights-equal.yaml, ../../../fixtures/karmada/web.yaml, ../../../fixtures/karmada/aggregated.yaml]
  - scale: {deployment/web: 1}
    expect:
      - {propagation: deployment/web, spread: {by: cluster, domains: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: objects-with-no-pods
description: The second choice is made after either way of the first, though no Pod tells them apart.
topology: single-nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: one}}
      - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: two}}
      - apiVersion: policy.karmada.io/v1alpha1
        kind: ClusterPropagationPolicy
        metadata: {name: either}
        spec:
          resourceSelectors:
            - {apiVersion: v1, kind: ConfigMap, namespace: default, name: one}
            - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: two}
          placement:
            clusterAffinities:
              - {affinityName: nowhere, clusterNames: [north]}
              - {affinityName: rest, exclude: [south]}
            spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}]
    expect:
      - {propagation: configmap/one, notClusters: [south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-member-that-stops-fitting-has-two-successors
topology: single-nodes.yaml
steps:
  - apply: [../../../fixtures/karmada/to-east.yaml, ../../../fixtures/karmada/web.yaml]
  - patch:
      propagationpolicy/web:
        spec:
          placement:
            clusterAffinity: {clusterNames: null, labelSelector: {matchExpressions: [{key: retired, operator: DoesNotExist}]}}
            spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}]
    expect:
      - {propagation: deployment/web, clusters: [east]}
  - label: {cluster/east: retired=true}
    expect:
      - {propagation: deployment/web, notClusters: [east]}
