apiVersion: landfall.test/v1
kind: Scenario
name: required-affinity-gathers-eight
description: >-
  The first replica may go anywhere, and the rest must follow it. Which node they share is a
  tie-break, so the expectation counts domains and names none.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/pod-affinity/gather.yaml
    expect:
      - pods: deployment/batch
        running: 8
        spread: {by: kubernetes.io/hostname, domains: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-affinity-does-not-gather-twenty
description: >-
  A preference is one score among several. It holds a few replicas together, but the default
  spreading and the free room elsewhere outweigh it long before the node is full.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/pod-affinity/gather-preferred.yaml
    expect:
      - pods: deployment/batch
        running: 3
        spread: {by: kubernetes.io/hostname, domains: 1}
  - scale: {deployment/batch: 20}
    expect:
      - pods: deployment/batch
        running: 20
        spread: {by: kubernetes.io/hostname, domains: {min: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: required-affinity-follows-the-cache
description: By hostname, only the cache's node is eligible.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/on-cache-host.yaml]
    expect:
      - pods: deployment/web
        running: 2
        eligible: [b-1]
        with: {pods: deployment/cache, by: kubernetes.io/hostname}
---
apiVersion: landfall.test/v1
kind: Scenario
name: required-affinity-waits-for-the-cache
description: With nothing to be near, the Pods wait. They start when the cache does.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/pod-affinity/on-cache-host.yaml
    expect:
      - {pods: deployment/web, running: 0, pending: 2, because: podAffinity}
  - apply: ../../fixtures/pod-affinity/cache.yaml
    expect:
      - {pods: deployment/web, perNode: {b-1: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: required-affinity-by-zone
description: >-
  By zone, the cache's neighbour is eligible too. No other zone is, even when this one closes.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/in-cache-zone.yaml]
    expect:
      - {pods: deployment/web, running: 2, eligible: [b-1, b-2]}
  - taint: {node/b-1: "full:NoSchedule", node/b-2: "full:NoSchedule"}
  - scale: {deployment/web: 3}
    expect:
      - pods: deployment/web
        running: 2
        pending: 1
        because: {taint: [b-1, b-2], podAffinity: [a-1, a-2, c-1, c-2]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-affinity-by-zone
description: As a preference, it picks the cache's zone while it can, and another when it cannot.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/in-cache-zone-preferred.yaml]
    expect:
      - pods: deployment/web
        running: 2
        with: {pods: deployment/cache, by: topology.kubernetes.io/zone}
  - taint: {node/b-1: "full:NoSchedule", node/b-2: "full:NoSchedule"}
  - scale: {deployment/web: 3}
    expect:
      - pods: deployment/web
        running: 3
        where: [{nodes: topology.kubernetes.io/zone!=b, count: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: affinity-across-namespaces
description: A term that lists the cache's namespace finds it there.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/shared-cache.yaml, ../../fixtures/pod-affinity/on-shared-cache-host.yaml]
    expect:
      - {pods: platform/deployment/cache, eligible: [b-1]}
      - pods: deployment/api
        eligible: [b-1]
        with: {pods: platform/deployment/cache, by: kubernetes.io/hostname}
---
apiVersion: landfall.test/v1
kind: Scenario
name: affinity-sees-only-its-own-namespace
description: A term that lists none looks in the Pod's own namespace, and waits.
labels: {area: scheduling, topic: pod-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/shared-cache.yaml, ../../fixtures/pod-affinity/on-cache-host.yaml]
    expect:
      - {pods: deployment/web, running: 0, pending: 2, because: podAffinity}
