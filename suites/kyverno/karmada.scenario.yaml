apiVersion: landfall.test/v1
kind: Scenario
name: propagated-then-mutated-then-placed
description: >-
  Karmada sends the workload to both members. In east, Kyverno adds a node affinity, and the Pods
  land on the SSD node.
labels: {area: kyverno, topic: karmada}
topology: topologies/fleet.yaml
steps:
  - apply: ../../fixtures/kyverno/policies/onto-ssd.yaml
    cluster: east
  - apply:
      - ../../fixtures/kyverno/objects/web-everywhere.yaml
      - ../../fixtures/kyverno/objects/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east, west]}
      - {pods: deployment/web, cluster: east, running: 2, eligible: [east-ssd]}
      - {pods: deployment/web, cluster: west, running: 2, eligible: [west-ssd, west-hdd]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: propagated-policy-is-in-force
description: Karmada delivers the policy itself, and the member enforces it on the next request.
labels: {area: kyverno, topic: karmada}
topology: topologies/fleet.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/policy-to-east.yaml
      - ../../fixtures/kyverno/policies/require-team.yaml
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    cluster: east
    expect:
      - {admission: pod/bare, verdict: denied, policy: require-team}
