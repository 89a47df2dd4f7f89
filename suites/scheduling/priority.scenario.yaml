apiVersion: landfall.test/v1
kind: Scenario
name: high-priority-preempts
description: The scheduler evicts as few low-priority Pods as it takes, and their replacements wait.
labels: {area: scheduling, topic: priority}
topology: topologies/one-small-node.yaml
steps:
  - apply: [../../fixtures/priority/classes.yaml, ../../fixtures/priority/batch.yaml]
    expect:
      - {pods: deployment/batch, running: 2}
  - apply: ../../fixtures/priority/checkout.yaml
    expect:
      - {pods: deployment/checkout, running: 1}
      - {pods: deployment/batch, evicted: 1, running: 1, pending: 1, because: resources}
---
apiVersion: landfall.test/v1
kind: Scenario
name: low-priority-waits
description: The other way round, nothing is evicted.
labels: {area: scheduling, topic: priority}
topology: topologies/one-small-node.yaml
steps:
  - apply: [../../fixtures/priority/classes.yaml, ../../fixtures/priority/checkout.yaml]
  - apply: ../../fixtures/priority/batch.yaml
    expect:
      - {pods: deployment/checkout, running: 1, evicted: 0}
      - {pods: deployment/batch, running: 1, pending: 1, because: resources}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-policy-never-waits
description: A class that never preempts waits for room, whatever its value.
labels: {area: scheduling, topic: priority}
topology: topologies/one-small-node.yaml
steps:
  - apply: [../../fixtures/priority/classes.yaml, ../../fixtures/priority/batch.yaml]
  - apply: ../../fixtures/priority/report.yaml
    expect:
      - {pods: deployment/report, running: 0, because: resources}
      - {pods: deployment/batch, running: 2, evicted: 0}
  - scale: {deployment/batch: 1}
    expect:
      - {pods: deployment/report, running: 1}
