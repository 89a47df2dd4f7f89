apiVersion: landfall.test/v1
kind: Scenario
name: cordon-stops-only-new-pods
description: A cordon evicts nothing, and an uncordon lets the waiting Pod in.
labels: {area: scheduling, topic: maintenance}
topology:
  nodes: [{name: only}]
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - cordon: only
    expect:
      - {pods: deployment/web, running: 3, evicted: 0}
  - scale: {deployment/web: 4}
    expect:
      - {pods: deployment/web, running: 3, pending: 1, because: cordoned}
  - uncordon: only
    expect:
      - {pods: deployment/web, running: 4}
---
apiVersion: landfall.test/v1
kind: Scenario
name: drain-moves-pods-within-the-budget
description: >-
  The budget lets one Pod go at a time, and each replacement starts, so the drain finishes.
labels: {area: scheduling, topic: maintenance}
topology: topologies/two-nodes.yaml
steps:
  - cordon: worker-2
  - apply: [../../fixtures/workloads/web.yaml, ../../fixtures/disruption/budget.yaml]
  - uncordon: worker-2
  - drain: worker-1
    expect:
      - {pods: deployment/web, evicted: 3, perNode: {worker-2: 3}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: budget-blocks-the-second-drain
description: >-
  One replica a node leaves no room for a replacement. The first drain uses up the budget, and the
  second can never finish.
labels: {area: scheduling, topic: maintenance}
topology: topologies/five-nodes.yaml
steps:
  - apply: [../../fixtures/pod-affinity/one-per-host.yaml, ../../fixtures/disruption/budget.yaml]
  - drain: worker-1
    expect:
      - {pods: deployment/web, running: 4, pending: 1, because: podAntiAffinity}
  - drain: worker-2
    expect:
      - {drain: node/worker-2, blocked: true}
      - {pods: deployment/web, evicted: 0, running: 4, pending: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-lost-node-takes-a-bare-pod-for-good
description: A ReplicaSet replaces its Pods on the node that is left. Nothing replaces a bare Pod.
labels: {area: scheduling, topic: maintenance}
topology: topologies/two-nodes.yaml
steps:
  - cordon: worker-2
  - apply: [../../fixtures/workloads/replicaset.yaml, ../../fixtures/workloads/pod.yaml]
  - uncordon: worker-2
  - removeNodes: worker-1
    expect:
      - {pods: replicaset/legacy, evicted: 2, perNode: {worker-2: 2}}
      - {object: pod/solo, absent: true}
