apiVersion: landfall.test/v1
kind: Scenario
name: explicit-priority-wins
description: A priority beats a more precise selector.
labels: {area: karmada, topic: precedence}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/high-priority.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, policy: high, clusters: [south]}
      - {captures: propagationpolicy/web, objects: []}
---
apiVersion: landfall.test/v1
kind: Scenario
name: precise-selector-wins
description: At equal priority a name beats a label, and a label beats a kind.
labels: {area: karmada, topic: precedence}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/select-by-kind.yaml
      - ../../fixtures/karmada/select-by-label.yaml
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, policy: web, clusters: [east]}
  - delete: [propagationpolicy/web]
    expect:
      - {propagation: deployment/web, policy: by-label, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: namespaced-policy-wins
description: A PropagationPolicy comes before a ClusterPropagationPolicy, whatever its priority.
labels: {area: karmada, topic: precedence}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/cluster-wide.yaml
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, policy: propagationpolicy/web, clusters: [east]}
  - name: against another ClusterPropagationPolicy, the priority counts
    apply:
      - ../../fixtures/karmada/select-by-namespace.yaml
      - ../../fixtures/karmada/shop.yaml
    expect:
      - {propagation: shop/deployment/cart, policy: cluster-wide, clusters: [south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-needs-its-gate
description: >-
  By default Karmada accepts `preemption: Always` and ignores it. Landfall warns of that.
labels: {area: karmada, topic: precedence}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/preempting.yaml
    expect:
      - {admission: propagationpolicy/urgent, verdict: admitted, warning: PropagationPolicyPreemption}
      - {propagation: deployment/web, policy: web, clusters: [east]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-takes-over
description: With the gate on, only a policy that asks to preempt takes an object that is claimed.
labels: {area: karmada, topic: precedence}
topology: topologies/gates-on.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/high-priority.yaml
    expect:
      - {propagation: deployment/web, policy: web, clusters: [east]}
  - apply: ../../fixtures/karmada/preempting.yaml
    expect:
      - {propagation: deployment/web, policy: urgent, clusters: [west]}
