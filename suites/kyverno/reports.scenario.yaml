apiVersion: landfall.test/v1
kind: Scenario
name: audit-admits-and-reports
description: An Audit rule lets the Pod in and reports it, until the Pod is put right.
labels: {area: kyverno, topic: reports}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/audit-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted}
      - {report: pod/bare, policy: audit-team, rule: team, result: fail}
      - {report: pod/owned, policy: audit-team, rule: team, result: pass}
  - label: {pod/bare: team=shop}
    expect:
      - {report: pod/bare, policy: audit-team, result: pass}
---
apiVersion: landfall.test/v1
kind: Scenario
name: background-scan-finds-existing-objects
description: An Enforce rule leaves running what came before it, and the scan reports that.
labels: {area: kyverno, topic: reports}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/web.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
  - apply: ../../fixtures/kyverno/policies/require-team.yaml
    expect:
      - {pods: deployment/web, running: 2}
      - {report: deployment/web, policy: require-team, rule: team, result: fail}
      - {report: pod/bare, policy: require-team, rule: team, result: fail}
