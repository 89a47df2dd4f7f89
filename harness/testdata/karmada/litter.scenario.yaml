apiVersion: landfall.test/v1
kind: Scenario
name: litter
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/select-by-namespace.yaml, ../../../fixtures/karmada/shop.yaml, ../../../fixtures/karmada/with-dependencies.yaml, ../../../fixtures/karmada/web-with-config.yaml, ../../../fixtures/karmada/override-image.yaml, widgets.yaml]
    expect:
      - {propagation: secret/login, clusters: [east]}
      - {propagation: shop/deployment/cart, clusters: [west]}
      - {propagation: widget/one, clusters: [west]}
  - label: {cluster/south: env=prod}
  - taint: {cluster/west: "dedicated:NoSchedule"}
  - disconnect: east
  - delete: [deployment/web]
    expect:
      - {propagation: deployment/web, clusters: [east], message: "east: the cluster is not ready"}
