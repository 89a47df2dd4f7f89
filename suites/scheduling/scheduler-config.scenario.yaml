apiVersion: landfall.test/v1
kind: Scenario
name: default-scheduler-spreads-replicas
description: With no rule at all, the default profile prefers to keep a Deployment's replicas apart.
labels: {area: scheduling, topic: scheduler-config}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/workloads/web.yaml
    expect:
      - {pods: deployment/web, running: 3, spread: {by: kubernetes.io/hostname, domains: 3}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: bin-packing-gathers-replicas
description: >-
  Under MostAllocated, with no default spreading, the same Deployment lives and dies with one node.
labels: {area: scheduling, topic: scheduler-config}
topology: topologies/bin-packing.yaml
steps:
  - apply: ../../fixtures/workloads/web.yaml
    expect:
      - {pods: deployment/web, running: 3, spread: {by: kubernetes.io/hostname, domains: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-anti-affinity-outweighs-bin-packing
description: Here the preference does the work that the default profile would have done anyway.
labels: {area: scheduling, topic: scheduler-config}
topology: topologies/bin-packing.yaml
steps:
  - apply: ../../fixtures/pod-affinity/one-per-host-preferred.yaml
    expect:
      - {pods: deployment/web, running: 5, spread: {by: kubernetes.io/hostname, domains: 5}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-spread-outweighs-bin-packing
description: A ScheduleAnyway constraint is enough to open every zone.
labels: {area: scheduling, topic: scheduler-config}
topology: topologies/bin-packing.yaml
steps:
  - apply: ../../fixtures/spread/by-zone-anyway.yaml
    expect:
      - {pods: deployment/web, running: 6, spread: {by: topology.kubernetes.io/zone, domains: 3}}
