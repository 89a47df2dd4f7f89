apiVersion: landfall.test/v1
kind: Scenario
name: star-accepts-an-empty-value
description: The pattern * asks only that the label exist. Write ?* for at least one character.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/team-by-star.yaml
      - ../../fixtures/kyverno/objects/empty-team-pod.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/blank, verdict: admitted}
      - {admission: pod/bare, verdict: denied, policy: team-by-star}
  - delete: pod/blank
  - apply:
      - ../../fixtures/kyverno/policies/require-team.yaml
      - ../../fixtures/kyverno/objects/empty-team-pod.yaml
    expect:
      - {admission: pod/blank, verdict: denied, policy: require-team}
---
apiVersion: landfall.test/v1
kind: Scenario
name: patterns-are-globs
description: >-
  A regular expression is taken literally, and denies the very images that it was meant to allow.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/registry-by-regexp.yaml
      - ../../fixtures/kyverno/objects/image-pods.yaml
    expect:
      - {admission: pod/pinned, verdict: denied}
      - {admission: pod/latest, verdict: denied}
      - {admission: pod/untagged, verdict: denied}
  - delete: clusterpolicy/registry-by-regexp
  - apply:
      - ../../fixtures/kyverno/policies/registry-by-glob.yaml
      - ../../fixtures/kyverno/objects/image-pods.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/pinned, verdict: admitted}
      - {admission: pod/bare, verdict: denied}
---
apiVersion: landfall.test/v1
kind: Scenario
name: there-is-no-contains-operator
description: Kyverno rejects the policy. AnyIn with a wildcard does the job.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply: [../../fixtures/kyverno/policies/latest-by-contains.yaml]
    expect:
      - {admission: clusterpolicy/latest-by-contains, verdict: denied, message: operator}
  - apply:
      - ../../fixtures/kyverno/policies/latest-by-any-in.yaml
      - ../../fixtures/kyverno/objects/image-pods.yaml
    expect:
      - {admission: pod/latest, verdict: denied}
      - {admission: pod/pinned, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: match-holds-any-or-all
description: >-
  The schema of the policy forbids a match with both. The fields of one filter already have to hold
  together.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply: [../../fixtures/kyverno/policies/any-beside-all.yaml]
    expect:
      - {admission: clusterpolicy/any-beside-all, verdict: invalid, message: match}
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
name: subjects-need-background-off
description: >-
  A background scan has no user, so Kyverno rejects the policy until scans are turned off.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply:
      - ../../fixtures/kyverno/policies/subjects-in-background.yaml
      - ../../fixtures/kyverno/policies/team-from-contractors.yaml
    expect:
      - {admission: clusterpolicy/subjects-in-background, verdict: denied, message: background}
      - {admission: clusterpolicy/team-from-contractors, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: cluster-policy-is-deprecated
description: It still works, with a warning. A ValidatingPolicy says the same in CEL.
labels: {area: kyverno, topic: mistakes}
topology: topologies/two-pools.yaml
steps:
  - apply: [../../fixtures/kyverno/policies/require-team.yaml]
    expect:
      - {admission: clusterpolicy/require-team, verdict: admitted, warning: deprecated}
  - delete: clusterpolicy/require-team
  - apply:
      - ../../fixtures/kyverno/policies/cel-require-team.yaml
      - ../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/bare, verdict: denied, policy: cel-require-team}
