apiVersion: landfall.test/v1
kind: Scenario
name: validating-policy-denies
description: Like a rule, a ValidatingPolicy about Pods covers their controllers.
labels: {area: kyverno, topic: cel}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/cel-require-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
      - ../../fixtures/kyverno/objects/web.yaml
    expect:
      - {admission: pod/bare, verdict: denied, policy: cel-require-team, message: team label}
      - {admission: pod/owned, verdict: admitted}
      - {admission: deployment/web, verdict: denied, policy: cel-require-team}
---
apiVersion: landfall.test/v1
kind: Scenario
name: validating-policy-warns-and-reports
description: With Warn and Audit the Pod gets in, and both its sender and the reports hear of it.
labels: {area: kyverno, topic: cel}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/cel-warn-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted, warning: team label}
      - {report: pod/bare, policy: cel-warn-team, result: fail}
---
apiVersion: landfall.test/v1
kind: Scenario
name: namespaced-validating-policy
description: The namespaced form stops at the edge of its namespace.
labels: {area: kyverno, topic: cel}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/cel-shop-team.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied, policy: cel-shop-team}
      - {admission: sandbox/pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: validating-policy-exception
description: The CEL kinds have a PolicyException of their own.
labels: {area: kyverno, topic: cel}
topology: topologies/exceptions.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/cel-require-team.yaml
      - ../../fixtures/kyverno/policies/cel-except-bare.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../fixtures/kyverno/objects/empty-team-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted}
      - {admission: pod/blank, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: mutating-policy-decides-the-node
description: A JSON patch adds the node selector.
labels: {area: kyverno, topic: cel}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/cel-to-batch-pool.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {pods: pod/bare, eligible: [batch]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: generating-policy-fills-a-namespace
description: Each new namespace gets a ConfigMap made from its labels.
labels: {area: kyverno, topic: cel}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/cel-settings-per-namespace.yaml
      - ../../fixtures/kyverno/objects/namespaces.yaml
    expect:
      - {object: shop/configmap/settings, matches: {data: {env: production}}}
      - {object: sandbox/configmap/settings, matches: {data: {env: test}}}
