apiVersion: landfall.test/v1
kind: Scenario
name: cluster-policy-covers-every-namespace
description: A ClusterPolicy applies wherever its kinds are created, and to no other kind.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
      - ../../fixtures/kyverno/objects/team-pod.yaml
      - ../../fixtures/kyverno/objects/settings.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied, policy: require-team, rule: team}
      - {admission: sandbox/pod/bare, verdict: denied}
      - {admission: pod/owned, verdict: admitted}
      - {admission: configmap/settings, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policy-covers-its-own-namespace
description: A Policy stops at the edge of its namespace.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/shop-team.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied, policy: shop-team}
      - {admission: sandbox/pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-by-namespace
description: The rule lists the namespaces that it is for.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/team-in-shop.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied}
      - {admission: sandbox/pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-by-namespace-label
description: A namespace comes under the rule as soon as it is labelled.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/team-in-production.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied}
      - {admission: sandbox/pod/bare, verdict: admitted}
  - label: {namespace/sandbox: env=production}
  - apply: ../../fixtures/kyverno/objects/api-pods.yaml
    namespace: sandbox
    expect:
      - {admission: pod/api-1, verdict: denied}
      - {admission: pod/api-canary, verdict: denied}
      - {admission: pod/worker-1, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exclude-wins-over-match
description: The name api-canary fits both wildcards, and the exclusion decides.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-api.yaml
      - ../../fixtures/kyverno/objects/api-pods.yaml
    expect:
      - {admission: pod/api-1, verdict: denied}
      - {admission: pod/api-canary, verdict: admitted}
      - {admission: pod/worker-1, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-any-takes-either-filter
description: A label selector or an annotation is enough.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-any.yaml
      - ../../fixtures/kyverno/objects/tiered-pods.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/front, verdict: denied}
      - {admission: pod/audited, verdict: denied}
      - {admission: pod/audited-front, verdict: denied}
      - {admission: pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-all-takes-both-filters
description: Only the Pod with the label and the annotation is checked.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-all.yaml
      - ../../fixtures/kyverno/objects/tiered-pods.yaml
    expect:
      - {admission: pod/front, verdict: admitted}
      - {admission: pod/audited, verdict: admitted}
      - {admission: pod/audited-front, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exclude-by-selector-or-annotation
description: Either mark lets a Pod past the rule.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-unless-marked.yaml
      - ../../fixtures/kyverno/objects/tiered-pods.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/front, verdict: admitted}
      - {admission: pod/audited, verdict: admitted}
      - {admission: pod/bare, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exclude-by-kind-or-namespace
description: An exclusion can take back a whole kind, or a whole namespace.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/objects/namespaces.yaml
      - ../../fixtures/kyverno/policies/team-on-everything-else.yaml
      - ../../fixtures/kyverno/objects/settings.yaml
      - ../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
    expect:
      - {admission: configmap/settings, verdict: admitted}
      - {admission: sandbox/pod/bare, verdict: admitted}
      - {admission: shop/pod/bare, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-by-subject
description: The same Pod is denied or admitted by who sends it.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply: ../../fixtures/kyverno/policies/team-from-contractors.yaml
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: {user: guest, groups: [contractors]}
    expect:
      - {admission: pod/bare, verdict: denied}
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: staff
    expect:
      - {admission: pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-by-role
description: A user has the roles that bindings give, and no others.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-from-editors.yaml
      - ../../fixtures/kyverno/objects/developer-role.yaml
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: dev
    expect:
      - {admission: pod/bare, verdict: denied}
  - delete: rolebinding/developers
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: dev
    expect:
      - {admission: pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exclude-by-subject-or-role
description: The pipeline's service account and the holders of a role are trusted.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-unless-trusted.yaml
      - ../../fixtures/kyverno/objects/developer-role.yaml
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: guest
    expect:
      - {admission: pod/bare, verdict: denied}
  - apply: ../../fixtures/kyverno/objects/bare-pod.yaml
    as: system:serviceaccount:ci:pipeline
    expect:
      - {admission: pod/bare, verdict: admitted}
  - apply: ../../fixtures/kyverno/objects/empty-team-pod.yaml
    as: dev
    expect:
      - {admission: pod/blank, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: default-filters-exempt-objects
description: Kyverno's default configuration never shows it kube-system or a ReplicaSet.
labels: {area: kyverno, topic: match}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-replicasets.yaml
      - ../../fixtures/kyverno/objects/replicaset.yaml
    expect:
      - {admission: replicaset/legacy, verdict: admitted}
  - apply:
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    namespace: kube-system
    expect:
      - {admission: pod/bare, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: filters-can-be-replaced
description: With the topology's own resourceFilters, the same ReplicaSet is checked.
labels: {area: kyverno, topic: match}
topology: topologies/no-filters.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-on-replicasets.yaml
      - ../../fixtures/kyverno/objects/replicaset.yaml
    expect:
      - {admission: replicaset/legacy, verdict: denied}
