apiVersion: landfall.test/v1
kind: Scenario
name: spread-evens-out-zones
description: With a maxSkew of 1, no zone gets two ahead of another.
labels: {area: scheduling, topic: spread}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/spread/by-zone.yaml
    expect:
      - pods: deployment/web
        running: 6
        spread: {by: topology.kubernetes.io/zone, domains: 3, maxPerDomain: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-tainted-zone-stalls-the-spread
description: >-
  A zone that takes no Pods still counts as a domain with none, so the others stop at one each.
labels: {area: scheduling, topic: spread}
topology: topologies/three-zones.yaml
steps:
  - taint: {node/c-1: "outage:NoSchedule", node/c-2: "outage:NoSchedule"}
  - apply: ../../fixtures/spread/by-zone.yaml
    expect:
      - pods: deployment/web
        running: 2
        pending: 4
        because: {taint: [c-1, c-2], topologySpread: [a-1, a-2, b-1, b-2]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: honoring-taints-leaves-the-zone-out
description: With nodeTaintsPolicy Honor that zone no longer counts.
labels: {area: scheduling, topic: spread}
topology: topologies/three-zones.yaml
steps:
  - taint: {node/c-1: "outage:NoSchedule", node/c-2: "outage:NoSchedule"}
  - apply: ../../fixtures/spread/by-zone-honoring-taints.yaml
    expect:
      - pods: deployment/web
        running: 6
        spread: {by: topology.kubernetes.io/zone, domains: 2, maxPerDomain: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-full-zone-stalls-the-spread
description: Whatever the policy for taints, a zone with room for one Pod holds the other at two.
labels: {area: scheduling, topic: spread}
topology:
  nodes:
    - {name: a, labels: {topology.kubernetes.io/zone: a}}
    - {name: b, labels: {topology.kubernetes.io/zone: b}, capacity: {cpu: 500m}}
steps:
  - apply: ../../fixtures/spread/by-zone-honoring-taints.yaml
    expect:
      - pods: deployment/web
        running: 3
        pending: 3
        because: {resources: [b], topologySpread: [a]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: schedule-anyway-never-waits
description: As a preference, the constraint lets every replica run in the zones that are left.
labels: {area: scheduling, topic: spread}
topology: topologies/three-zones.yaml
steps:
  - taint: {node/c-1: "outage:NoSchedule", node/c-2: "outage:NoSchedule"}
  - apply: ../../fixtures/spread/by-zone-anyway.yaml
    expect:
      - {pods: deployment/web, running: 6, eligible: [a-1, a-2, b-1, b-2]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: min-domains-waits-for-a-third-zone
description: >-
  With fewer zones than minDomains, each takes one Pod. The rest wait for the missing zone.
labels: {area: scheduling, topic: spread}
topology: topologies/three-zones.yaml
steps:
  - removeNodes: [c-1, c-2]
  - apply: ../../fixtures/spread/min-domains.yaml
    expect:
      - {pods: deployment/web, running: 2, pending: 2, because: topologySpread}
  - addNodes: [{name: d, count: 2, labels: {topology.kubernetes.io/zone: d}}]
    expect:
      - pods: deployment/web
        running: 4
        spread: {by: topology.kubernetes.io/zone, domains: 3}
