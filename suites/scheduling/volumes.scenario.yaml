apiVersion: landfall.test/v1
kind: Scenario
name: zonal-volume-moves-within-its-zone
description: >-
  The volume is made in the zone of its first Pod, and from then on only that zone is eligible.
labels: {area: scheduling, topic: volumes}
topology: topologies/three-zones.yaml
steps:
  - taint:
      node/a-2: "closed:NoSchedule"
      node/b-1: "closed:NoSchedule"
      node/b-2: "closed:NoSchedule"
      node/c-1: "closed:NoSchedule"
      node/c-2: "closed:NoSchedule"
  - apply: [../../fixtures/volumes/zonal-class.yaml, ../../fixtures/volumes/db.yaml]
    expect:
      - {pods: statefulset/db, nodes: [a-1]}
      - {object: pvc/data-db-0, matches: {status: {phase: Bound}}}
  - taint: {node/a-2: closed-, node/b-1: closed-}
  - drain: a-1
    expect:
      - {pods: statefulset/db, evicted: 1, eligible: [a-2]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: zonal-volume-strands-its-pod
description: When its zone closes, the Pod waits, however much room another has.
labels: {area: scheduling, topic: volumes}
topology:
  nodes:
    - {name: a, labels: {topology.kubernetes.io/zone: a}}
steps:
  - apply: [../../fixtures/volumes/zonal-class.yaml, ../../fixtures/volumes/db.yaml]
  - addNodes: [{name: b, labels: {topology.kubernetes.io/zone: b}}]
  - drain: a
    expect:
      - {pods: statefulset/db, running: 0, because: {cordoned: [a], volume: [b]}}
