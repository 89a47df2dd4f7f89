apiVersion: landfall.test/v1
kind: Scenario
name: empty-pattern-wants-an-empty-value
description: The pattern "" accepts an empty value and no other.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-is-empty.yaml
      - ../../fixtures/kyverno/objects/empty-team-pod.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {admission: pod/blank, verdict: admitted}
      - {admission: pod/owned, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: pattern-compares-quantities
description: Operators compare amounts, so 128Mi is less than 1Gi and 2Gi is more.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/bounds.yaml
      - ../../fixtures/kyverno/objects/limits-only-pod.yaml
      - ../../fixtures/kyverno/objects/large-pod.yaml
    expect:
      - {admission: pod/limits-only, verdict: admitted}
      - {admission: pod/large, verdict: denied, message: at most 1Gi}
---
apiVersion: landfall.test/v1
kind: Scenario
name: scaling-escapes-a-rule-on-deployments
description: >-
  A range holds for updates of the Deployment. The scale subresource is another kind, which the rule
  does not match.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/two-to-five-replicas.yaml
      - ../../fixtures/kyverno/objects/web.yaml
  - patch: {deployment/web: {spec: {replicas: 6}}}
    expect:
      - {admission: deployment/web, verdict: denied, message: two to five}
  - scale: {deployment/web: 6}
    expect:
      - {pods: deployment/web, running: 6}
---
apiVersion: landfall.test/v1
kind: Scenario
name: any-pattern-takes-either-form
description: runAsNonRoot may stand on the Pod or on its containers.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/non-root.yaml
      - ../../fixtures/kyverno/objects/non-root-pods.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/by-pod, verdict: admitted}
      - {admission: pod/by-container, verdict: admitted}
      - {admission: pod/bare, verdict: denied, rule: non-root}
---
apiVersion: landfall.test/v1
kind: Scenario
name: latest-is-banned
description: A deny rule reads the parsed images, in which a missing tag is latest too.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/no-latest.yaml
      - ../../fixtures/kyverno/objects/image-pods.yaml
    expect:
      - {admission: pod/pinned, verdict: admitted}
      - {admission: pod/latest, verdict: denied, policy: no-latest}
      - {admission: pod/untagged, verdict: denied, policy: no-latest}
---
apiVersion: landfall.test/v1
kind: Scenario
name: deny-reads-a-configmap
description: An edit of the ConfigMap decides the very next request.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/teams.yaml
      - ../../fixtures/kyverno/policies/allowed-teams.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {admission: pod/owned, verdict: denied, message: shop is not a known team}
  - patch: {configmap/teams: {data: {names: "billing,shop"}}}
  - apply: [../../fixtures/kyverno/objects/team-pod.yaml]
    expect:
      - {admission: pod/owned, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: requests-and-limits-on-every-workload
description: >-
  One rule about Pods also covers their controllers, through the rules that Kyverno generates.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/require-resources.yaml
      - ../../fixtures/kyverno/objects/unsized-workloads.yaml
    expect:
      - {admission: pod/unsized, verdict: denied, rule: resources}
      - {admission: deployment/unsized, verdict: denied, rule: resources}
      - {admission: statefulset/unsized, verdict: denied, rule: resources}
      - {admission: job/unsized, verdict: denied, rule: resources}
  - apply: [../../fixtures/kyverno/objects/sized-workloads.yaml]
    expect:
      - {admission: pod/sized, verdict: admitted}
      - {admission: deployment/sized, verdict: admitted}
      - {admission: statefulset/sized, verdict: admitted}
      - {admission: job/sized, verdict: admitted}
      - {pods: deployment/sized, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: defaulting-comes-before-validation
description: >-
  The API server copies limits into requests, so this Pod passes a rule that its file would fail.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/require-resources.yaml
      - ../../fixtures/kyverno/objects/limits-only-pod.yaml
    expect:
      - {admission: pod/limits-only, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: admitted-deployment-gets-no-pods
description: With a selector Kyverno generates no rule for controllers, so only the Pods are denied.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-web-pods.yaml
      - ../../fixtures/kyverno/objects/web.yaml
    expect:
      - {admission: deployment/web, verdict: admitted}
      - {pods: deployment/web, running: 0, refused: team label is required}
  - delete: clusterpolicy/team-on-web-pods
    expect:
      - {pods: deployment/web, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-denying-policy-is-named
description: One answer names both policies.
labels: {area: kyverno, topic: validate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/policies/non-root.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/bare, verdict: denied, policy: require-team}
      - {admission: pod/bare, verdict: denied, policy: non-root}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exception-lets-one-pod-in
description: A PolicyException covers the objects that it matches, and no others.
labels: {area: kyverno, topic: validate}
topology: topologies/exceptions.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/policies/except-bare.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../fixtures/kyverno/objects/empty-team-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted}
      - {admission: pod/blank, verdict: denied}
      - {report: pod/bare, policy: require-team, result: skip}
