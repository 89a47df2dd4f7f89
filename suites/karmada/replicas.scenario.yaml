apiVersion: landfall.test/v1
kind: Scenario
name: replicas-duplicated
description: Every member runs the full count.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/duplicated.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 2, west: 2}}
      - {pods: deployment/web, running: 4}
---
apiVersion: landfall.test/v1
kind: Scenario
name: replicas-by-static-weight
description: The weights hold whatever the size of the members, and through a change of scale.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/weights-one-to-two.yaml
      - ../../fixtures/karmada/web-large.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 2, west: 4}}
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, replicas: {east: 1, west: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: spare-replica-needs-a-range
description: >-
  Equal weights and an odd count leave one replica to Karmada's tie-break. An exact count would
  fail, so expect a range.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/weights-equal.yaml
      - ../../fixtures/karmada/web.yaml
  - scale: {deployment/web: 3}
    expect:
      - propagation: deployment/web
        replicas: {east: {min: 1, max: 2}, west: {min: 1, max: 2}}
      - {pods: deployment/web, running: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: replicas-by-dynamic-weight
description: East has twice the room of west, so it gets twice the replicas.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/weights-dynamic.yaml
      - ../../fixtures/karmada/web-large.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 4, west: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: dynamic-weight-follows-capacity
description: With two of its nodes gone, east is no larger than west.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - cluster: east
    removeNodes: [node-3, node-4]
  - apply:
      - ../../fixtures/karmada/weights-dynamic.yaml
      - ../../fixtures/karmada/web-large.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 3}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: replicas-aggregated
description: >-
  Aggregated uses as few members as it can. When all together are too small, it leaves the workload
  as it was and says so.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/aggregated.yaml
      - ../../fixtures/karmada/web-large.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 6}}
  - scale: {deployment/web: 100}
    expect:
      - {propagation: deployment/web, replicas: {east: 6}, message: not enough}
---
apiVersion: landfall.test/v1
kind: Scenario
name: propagated-yet-pending
description: Karmada divides the replicas as asked, but west has only two hosts for its three.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/weights-equal.yaml
      - ../../fixtures/karmada/web-one-per-host.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 3}}
      - {pods: deployment/web, cluster: east, running: 3}
      - {pods: deployment/web, cluster: west, running: 2, pending: 1, because: [podAntiAffinity]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: affinity-comes-before-division
description: Neither room nor a weight sends replicas to a member that the affinity leaves out.
labels: {area: karmada, topic: replicas}
topology: topologies/three-members.yaml
steps:
  - label: {cluster/east: env=test}
  - apply:
      - ../../fixtures/karmada/aggregated.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, replicas: {west: 2}}
  - apply: ../../fixtures/karmada/weights-one-to-two.yaml
    expect:
      - {propagation: deployment/web, replicas: {west: 2}}
  - apply: ../../fixtures/karmada/weights-equal.yaml
    expect:
      - {propagation: deployment/web, replicas: {west: 2}}
