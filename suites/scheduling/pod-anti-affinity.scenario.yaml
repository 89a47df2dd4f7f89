apiVersion: landfall.test/v1
kind: Scenario
name: required-anti-affinity-leaves-the-sixth-waiting
description: One replica a node, so the sixth waits until there is a sixth node.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/pod-affinity/one-per-host.yaml
    expect:
      - pods: deployment/web
        running: 5
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
  - scale: {deployment/web: 6}
    expect:
      - {pods: deployment/web, running: 5, pending: 1, because: podAntiAffinity}
  - addNodes: [{name: spare}]
    expect:
      - pods: deployment/web
        running: 6
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-anti-affinity-doubles-up
description: As a preference, the same rule fills every node and then puts the sixth beside another.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/pod-affinity/one-per-host-preferred.yaml
    expect:
      - pods: deployment/web
        running: 5
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
  - scale: {deployment/web: 6}
    expect:
      - pods: deployment/web
        running: 6
        spread: {by: kubernetes.io/hostname, domains: 5, maxPerDomain: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: required-anti-affinity-by-zone
description: By zone, the fourth replica waits although three nodes are empty.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: ../../fixtures/pod-affinity/one-per-zone.yaml
    expect:
      - pods: deployment/web
        running: 3
        spread: {by: topology.kubernetes.io/zone, maxPerDomain: 1}
  - scale: {deployment/web: 4}
    expect:
      - {pods: deployment/web, running: 3, pending: 1, because: podAntiAffinity}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-anti-affinity-avoids-a-zone
description: The backup keeps out of the cache's whole zone, and not only off its node.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/outside-cache-zone-preferred.yaml]
    expect:
      - pods: deployment/backup
        running: 2
        apartFrom: {pods: deployment/cache, by: topology.kubernetes.io/zone}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preferred-anti-affinity-yields-in-one-zone
description: With no other zone to go to, the backup runs in the cache's.
labels: {area: scheduling, topic: pod-anti-affinity}
topology:
  nodes:
    - {name: b, count: 2, labels: {topology.kubernetes.io/zone: b}}
steps:
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/outside-cache-zone-preferred.yaml]
    expect:
      - pods: deployment/backup
        running: 2
        with: {pods: deployment/cache, by: topology.kubernetes.io/zone}
---
apiVersion: landfall.test/v1
kind: Scenario
name: anti-affinity-across-namespaces
description: A namespaceSelector lets the rule see the cache in another namespace, on b-1.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/shared-cache.yaml, ../../fixtures/pod-affinity/off-shared-cache-host.yaml]
    expect:
      - pods: deployment/backup
        eligible: [a-1, a-2, b-2, c-1, c-2]
        apartFrom: {pods: platform/deployment/cache, by: kubernetes.io/hostname}
---
apiVersion: landfall.test/v1
kind: Scenario
name: anti-affinity-sees-only-its-own-namespace
description: >-
  Without one, the rule misses that cache, and b-1 stays eligible until a cache of the Pod's own
  namespace is there.
labels: {area: scheduling, topic: pod-anti-affinity}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/shared-cache.yaml, ../../fixtures/pod-affinity/off-cache-host.yaml]
    expect:
      - {pods: deployment/web, eligible: [a-1, a-2, b-1, b-2, c-1, c-2]}
  - delete: deployment/web
  - apply: [../../fixtures/pod-affinity/cache.yaml, ../../fixtures/pod-affinity/off-cache-host.yaml]
    expect:
      - {pods: deployment/web, eligible: [a-1, a-2, b-2, c-1, c-2]}
