apiVersion: landfall.test/v1
kind: Scenario
name: duplicated-replicas-outlive-a-member
description: Each member has all the replicas, so the other is enough.
labels: {area: resilience, topic: member}
topology:
  members:
    - {name: east, labels: {env: prod}, nodes: [{name: only}]}
    - {name: west, labels: {env: prod}, nodes: [{name: only}]}
steps:
  - apply: [../../fixtures/karmada/duplicated.yaml, ../../fixtures/karmada/web.yaml]
  - {cluster: west, failNodes: only}
  - disconnect: west
    expect:
      - {pods: deployment/web, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: divided-replicas-stay-in-a-lost-member
description: By default Karmada moves nothing out of a member that it cannot reach.
labels: {area: resilience, topic: member}
topology:
  members:
    - {name: east, labels: {env: prod}, nodes: [{name: only}]}
    - {name: west, labels: {env: prod}, nodes: [{name: only}]}
steps:
  - apply: [../../fixtures/karmada/weights-equal.yaml, ../../fixtures/karmada/web.yaml]
  - {cluster: west, failNodes: only}
  - disconnect: west
    expect:
      - {pods: deployment/web, running: 1}
