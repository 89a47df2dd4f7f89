apiVersion: landfall.test/v1
kind: Scenario
name: validating-admission-policy
description: The API server evaluates the policy itself, with parameters from a ConfigMap.
labels: {area: kyverno, topic: native}
topology: topologies/no-kyverno.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/teams.yaml
      - ../../fixtures/kyverno/policies/native-known-team.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {admission: pod/owned, verdict: denied, policy: known-team, message: not a known team}
  - patch: {configmap/teams: {data: {names: "billing,shop"}}}
  - apply: [../../fixtures/kyverno/objects/team-pod.yaml]
    expect:
      - {admission: pod/owned, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: pod-security-enforces-and-warns
description: >-
  The namespace enforces the baseline level, and warns of what the restricted level would deny.
labels: {area: kyverno, topic: native}
topology: topologies/no-kyverno.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/baseline-namespace.yaml
      - ../../fixtures/kyverno/objects/host-pod.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    namespace: guarded
    expect:
      - {admission: pod/on-host, verdict: denied, policy: PodSecurity, rule: baseline, message: host namespaces}
      - {admission: pod/bare, verdict: admitted, warning: restricted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: limit-range-denies
description: A LimitRange is admission too.
labels: {area: kyverno, topic: native}
topology: topologies/no-kyverno.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/memory-ceiling.yaml
      - ../../fixtures/kyverno/objects/large-pod.yaml
    expect:
      - {admission: pod/large, verdict: denied, policy: LimitRange, message: maximum memory}
