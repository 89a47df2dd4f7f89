apiVersion: landfall.test/v1
kind: Scenario
name: budget-keeps-replicas-through-an-upgrade
description: All three replicas share a node, and leave it one at a time.
labels: {area: resilience, topic: upgrade}
topology: {nodes: [{name: only}]}
steps:
  - apply: [../../fixtures/workloads/web.yaml, ../../fixtures/disruption/budget.yaml]
  - replaceNodes: only
    expect:
      - {pods: deployment/web, running: 3, nodes: [only-new], available: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: upgrade-without-a-budget-takes-all-at-once
description: The workload ends whole, but for a moment nothing serves.
labels: {area: resilience, topic: upgrade}
topology: {nodes: [{name: only}]}
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - replaceNodes: only
    expect:
      - {pods: deployment/web, running: 3, available: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: budget-with-no-slack-blocks-an-upgrade
description: A budget that allows no eviction keeps the old node for ever.
labels: {area: resilience, topic: upgrade}
topology: {nodes: [{name: only}]}
steps:
  - apply: [../../fixtures/workloads/web.yaml, ../../fixtures/disruption/budget.yaml]
  - patch: {pdb/web: {spec: {maxUnavailable: 0}}}
  - replaceNodes: only
    expect:
      - {drain: only, blocked: true}
      - {pods: deployment/web, running: 3, nodes: [only]}
