apiVersion: landfall.test/v1
kind: Scenario
name: mutation-comes-before-validation
description: One policy supplies the label that another requires, and leaves an existing one alone.
labels: {area: kyverno, topic: mutate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/policies/default-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {object: pod/bare, matches: {metadata: {labels: {team: platform}}}}
      - {object: pod/owned, matches: {metadata: {labels: {team: shop}}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: mutation-decides-the-node
description: The node selector that Kyverno adds is what the scheduler sees.
labels: {area: kyverno, topic: mutate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/to-batch-pool.yaml
      - ../../fixtures/kyverno/objects/web.yaml
    expect:
      - {pods: deployment/web, running: 2, eligible: [batch]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: generated-quota-limits-a-namespace
description: Each new namespace gets a quota, which then refuses the second Pod.
labels: {area: kyverno, topic: mutate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/quota-per-namespace.yaml
      - ../../fixtures/kyverno/objects/namespaces.yaml
  - apply: ../../fixtures/kyverno/objects/web.yaml
    namespace: shop
    expect:
      - {pods: deployment/web, running: 1, refused: exceeded quota}
---
apiVersion: landfall.test/v1
kind: Scenario
name: existing-object-is-mutated
description: Creating a Pod changes a ConfigMap that is already there.
labels: {area: kyverno, topic: mutate}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/settings.yaml
      - ../../fixtures/kyverno/policies/mark-settings.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {object: configmap/settings, matches: {data: {mode: fast, lastPod: bare}}}
