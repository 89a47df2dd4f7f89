apiVersion: landfall.test/v1
kind: Scenario
name: members-by-label
description: The copies follow the label as members gain and lose it.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-prod.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, west]}
  - label: {cluster/south: env=prod, cluster/west: env=test}
    expect:
      - {propagation: deployment/web, clusters: [east, south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: members-by-field
description: A field selector reads the provider, the region or the zones.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-provider.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, south]}
  - apply: ../../fixtures/karmada/to-zone.yaml
    expect:
      - {propagation: deployment/web, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: members-by-exclusion
description: An exclusion leaves every other member in.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/not-to-west.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: no-member-fits
description: When the last member stops matching, Karmada withdraws the workload and says why.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-prod.yaml
      - ../../fixtures/karmada/web.yaml
  - label: {cluster/east: env-, cluster/west: env-}
    expect:
      - propagation: deployment/web
        clusters: []
        message: did not match the placement cluster affinity
---
apiVersion: landfall.test/v1
kind: Scenario
name: ordered-affinities-prefer-the-first
description: While the first group fits, the second gets nothing.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/primary-then-backup.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: ordered-affinities-fall-back
description: >-
  The second group is used if the first does not fit, and the workload does not move back by itself.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - taint: {cluster/east: "maintenance:NoSchedule"}
  - apply:
      - ../../fixtures/karmada/primary-then-backup.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [west]}
  - taint: {cluster/east: maintenance-}
    expect:
      - {propagation: deployment/web, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: member-taint-needs-a-toleration
description: A tainted member gets nothing until the policy tolerates its taint.
labels: {area: karmada, topic: affinity}
topology: topologies/one-tainted.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-everywhere.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, west]}
  - apply: ../../fixtures/karmada/tolerates-regulated.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, west, south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: spread-by-cluster
description: Of three members, Karmada takes the two with the most room.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/spread-two-clusters.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, west], spread: {by: cluster, domains: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: spread-by-region
description: Two regions are required, so the small member in eu wins over the second in us.
labels: {area: karmada, topic: affinity}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/spread-two-regions.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - propagation: deployment/web
        clusters: [east, south]
        spread: {by: region, domains: 2, maxPerDomain: 1}
