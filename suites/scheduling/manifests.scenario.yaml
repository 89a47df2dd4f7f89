apiVersion: landfall.test/v1
kind: Scenario
name: kustomize-overlay-pins-production
description: A folder with a kustomization is built as kubectl would build it.
labels: {area: scheduling, topic: manifests}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/kustomize/production
    expect:
      - {pods: production/deployment/web, running: 2, eligible: disk=ssd}
---
apiVersion: landfall.test/v1
kind: Scenario
name: kustomize-base-goes-anywhere
description: The base has none of the overlay's rules.
labels: {area: scheduling, topic: manifests}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/kustomize/base
    expect:
      - {pods: deployment/web, running: 1, eligible: [ssd-new, ssd-old, hdd-new, hdd-old, diskless]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: helm-output-runs-as-printed
description: >-
  The output of helm template is a fixture as it is. Its test hook is skipped, with a note.
labels: {area: scheduling, topic: manifests}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/helm/shop.yaml
    expect:
      - {pods: {selector: app.kubernetes.io/name=shop}, running: 2, eligible: disk=ssd}
---
apiVersion: landfall.test/v1
kind: Scenario
name: helm-values-can-miss-the-cluster
description: The same chart installs cleanly on a cluster without its nodes, and runs nothing.
labels: {area: scheduling, topic: manifests}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/helm/shop.yaml
    expect:
      - {admission: deployment/shop, verdict: admitted}
      - {pods: deployment/shop, running: 0, pending: 2, because: nodeAffinity}
