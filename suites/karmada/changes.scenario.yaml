apiVersion: landfall.test/v1
kind: Scenario
name: lazy-policy-waits-for-the-workload
description: An edit to a Lazy policy takes effect when the workload next changes.
labels: {area: karmada, topic: changes}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/lazy-to-east.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east]}
  - patch:
      propagationpolicy/web: {spec: {placement: {clusterAffinity: {clusterNames: [west]}}}}
    expect:
      - {propagation: deployment/web, clusters: [east]}
  - restart: deployment/web
    expect:
      - {propagation: deployment/web, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: dispatch-suspended-and-resumed
description: A suspended member keeps what it has while the other moves on, and then catches up.
labels: {area: karmada, topic: changes}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/duplicated.yaml
      - ../../fixtures/karmada/web.yaml
  - patch:
      propagationpolicy/web: {spec: {suspension: {dispatchingOnClusters: {clusterNames: [west]}}}}
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 2}, message: "west: .*suspended"}
  - patch:
      propagationpolicy/web: {spec: {suspension: null}}
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 3}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policy-rolled-back
description: Applying the earlier policy again brings the workload back, and leaves no copy behind.
labels: {area: karmada, topic: changes}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
  - apply: ../../fixtures/karmada/to-west.yaml
    expect:
      - {propagation: deployment/web, clusters: [west]}
  - apply: ../../fixtures/karmada/to-east.yaml
    expect:
      - {propagation: deployment/web, clusters: [east]}
      - {pods: deployment/web, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: copies-outlive-their-policy
description: Deleting a policy withdraws nothing. Deleting the workload does.
labels: {area: karmada, topic: changes}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
  - delete: [propagationpolicy/web]
    expect:
      - {propagation: deployment/web, clusters: [east]}
  - delete: [deployment/web]
    expect:
      - {propagation: deployment/web, clusters: []}
---
apiVersion: landfall.test/v1
kind: Scenario
name: override-changes-one-member
description: An OverridePolicy rewrites the copy in west, and leaves the one in east alone.
labels: {area: karmada, topic: changes}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/duplicated.yaml
      - ../../fixtures/karmada/override-image.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - object: deployment/web
        cluster: west
        matches: {spec: {template: {spec: {containers: [{image: "mirror.example.com/pause:3.10"}]}}}}
      - object: deployment/web
        cluster: east
        matches: {spec: {template: {spec: {containers: [{image: "registry.k8s.io/pause:3.10"}]}}}}
