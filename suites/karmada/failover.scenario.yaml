apiVersion: landfall.test/v1
kind: Scenario
name: failover-from-a-lost-member
description: >-
  The lost member is tainted and its replicas go to the other. Its own copy runs on until Karmada
  can reach it again.
labels: {area: karmada, topic: failover}
topology: topologies/gates-on.yaml
steps:
  - apply:
      - ../../fixtures/karmada/taint-lost-members.yaml
      - ../../fixtures/karmada/weights-equal.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, replicas: {east: 1, west: 1}}
  - disconnect: west
    expect:
      - {propagation: deployment/web, replicas: {east: 2, west: 1}}
  - reconnect: west
    expect:
      - {propagation: deployment/web, replicas: {east: 2}}
      - {pods: deployment/web, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: failover-needs-its-gate
description: >-
  By default nothing moves off a lost member, even with a NoExecute taint, and a change reaches it
  only when it is back.
labels: {area: karmada, topic: failover}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/duplicated.yaml
      - ../../fixtures/karmada/web.yaml
  - disconnect: west
  - taint: {cluster/west: "example.com/lost:NoExecute"}
    expect:
      - {admission: cluster/west, verdict: admitted, warning: Failover}
  - scale: {deployment/web: 3}
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 2}}
  - reconnect: west
    expect:
      - {propagation: deployment/web, replicas: {east: 3, west: 3}}
