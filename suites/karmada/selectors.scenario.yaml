apiVersion: landfall.test/v1
kind: Scenario
name: policy-selects-by-name
description: A name selects one object. The other Deployment stays on the control plane.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/worker.yaml
    expect:
      - {propagation: deployment/web, policy: web, clusters: [east]}
      - {propagation: deployment/worker, clusters: []}
      - {pods: deployment/web, cluster: east, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policy-selects-by-kind
description: >-
  A kind alone takes every such object, but a PropagationPolicy sees only its own namespace.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/select-by-kind.yaml
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/worker.yaml
      - ../../fixtures/karmada/shop.yaml
    expect:
      - {captures: propagationpolicy/by-kind, objects: [deployment/web, deployment/worker]}
      - {propagation: shop/deployment/cart, clusters: []}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policy-selects-by-label
description: The policy takes an object as soon as it has the label.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/select-by-label.yaml
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/worker.yaml
    expect:
      - {captures: propagationpolicy/by-label, objects: [deployment/web]}
  - label: {deployment/worker: tier=front}
    expect:
      - {captures: propagationpolicy/by-label, objects: [deployment/web, deployment/worker]}
      - {propagation: deployment/worker, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: cluster-policy-selects-by-namespace
description: >-
  A ClusterPropagationPolicy can name a namespace. The Namespace itself goes to every member, with
  no policy.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/select-by-namespace.yaml
      - ../../fixtures/karmada/shop.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - {captures: clusterpropagationpolicy/by-namespace, objects: [shop/deployment/cart]}
      - {propagation: shop/deployment/cart, clusters: [west]}
      - {propagation: namespace/shop, clusters: [east, west, south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: cluster-policy-takes-cluster-objects
description: >-
  A ClusterPropagationPolicy reaches into every namespace, and takes objects that have none.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/cluster-wide.yaml
      - ../../fixtures/karmada/reader-role.yaml
      - ../../fixtures/karmada/shop.yaml
      - ../../fixtures/karmada/web.yaml
    expect:
      - captures: clusterpropagationpolicy/cluster-wide
        objects: [clusterrole/reader, shop/deployment/cart, deployment/web]
      - {propagation: clusterrole/reader, clusters: [south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: empty-selectors-are-rejected
description: An empty list does not mean everything. The policy is refused, and nothing moves.
labels: {area: karmada, topic: selectors}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/web.yaml
      - ../../fixtures/karmada/select-nothing.yaml
    expect:
      - {admission: propagationpolicy/nothing, verdict: invalid, message: resourceSelectors}
      - {propagation: deployment/web, clusters: []}
