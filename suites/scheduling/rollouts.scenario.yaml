apiVersion: landfall.test/v1
kind: Scenario
name: rollout-completes-with-a-spare-node
description: Each new Pod starts on a free node before an old one stops.
labels: {area: scheduling, topic: rollouts}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/disruption/surge-only.yaml
  - restart: deployment/web
    expect:
      - {pods: deployment/web, rollout: complete, running: 3, evicted: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: rollout-deadlocks-on-a-full-cluster
description: With a replica on every node, the new Pod has nowhere to go and no old one may leave.
labels: {area: scheduling, topic: rollouts}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/disruption/surge-only.yaml
  - scale: {deployment/web: 5}
  - restart: deployment/web
    expect:
      - pods: deployment/web
        rollout: stuck
        running: 5
        pending: 1
        because: podAntiAffinity
---
apiVersion: landfall.test/v1
kind: Scenario
name: rollout-in-place-needs-no-spare-node
description: >-
  maxUnavailable 1 ends that deadlock. An old Pod leaves first, and a new one takes its node.
labels: {area: scheduling, topic: rollouts}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/disruption/replace-in-place.yaml
  - restart: deployment/web
    expect:
      - {pods: deployment/web, rollout: complete, running: 5, evicted: 5}
  - scale: {deployment/web: 6}
    expect:
      - {pods: deployment/web, running: 5, pending: 1, because: podAntiAffinity}
