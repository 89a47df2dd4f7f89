apiVersion: landfall.test/v1
kind: Scenario
name: deployment-outlives-a-node
description: One replica of three is lost, and replaced once its toleration has run out.
labels: {area: resilience, topic: node}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - failNodes: topology.kubernetes.io/zone=a
    expect:
      - {pods: deployment/web, running: 3, evicted: 1, available: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: statefulset-waits-for-its-node
description: A StatefulSet's Pod stays Terminating, and comes back only with its node.
labels: {area: resilience, topic: node}
topology: {nodes: [{name: first, labels: {topology.kubernetes.io/zone: a}}]}
steps:
  - apply: [../../fixtures/volumes/zonal-class.yaml, ../../fixtures/volumes/db.yaml]
  - addNodes: [{name: spare, labels: {topology.kubernetes.io/zone: a}}]
  - failNodes: first
    expect:
      - {pods: statefulset/db, running: 0, pending: 0, evicted: 1}
  - recoverNodes: first
    expect:
      - {pods: statefulset/db, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: one-in-each-zone-stays-short
description: Two replicas keep serving, but the third has no zone of its own left.
labels: {area: resilience, topic: zone}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/pod-affinity/one-per-zone.yaml
  - failNodes: topology.kubernetes.io/zone=a
    expect:
      - {pods: deployment/web, running: 2, pending: 1, because: podAntiAffinity, available: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: pinned-to-a-zone-goes-down-with-it
description: Replicas that may use only one zone have nowhere to go.
labels: {area: resilience, topic: zone}
topology: topologies/three-zones.yaml
steps:
  - cordon: topology.kubernetes.io/zone!=a
  - apply: ../../fixtures/workloads/web.yaml
  - failNodes: topology.kubernetes.io/zone=a
    expect:
      - {pods: deployment/web, running: 0, pending: 3, available: 0}
