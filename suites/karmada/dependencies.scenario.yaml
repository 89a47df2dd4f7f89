apiVersion: landfall.test/v1
kind: Scenario
name: dependencies-follow
description: >-
  propagateDeps carries what the workload refers to, a Secret included, and nothing else. They move
  when it does.
labels: {area: karmada, topic: dependencies}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/with-dependencies.yaml
      - ../../fixtures/karmada/web-with-config.yaml
    expect:
      - captures: propagationpolicy/web
        objects: [deployment/web, configmap/settings, secret/login]
      - {propagation: secret/login, clusters: [east]}
      - {propagation: secret/unrelated, clusters: []}
  - patch:
      propagationpolicy/web: {spec: {placement: {clusterAffinity: {clusterNames: [west]}}}}
    expect:
      - {propagation: secret/login, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: dependencies-stay-behind
description: Without propagateDeps the workload arrives alone.
labels: {area: karmada, topic: dependencies}
topology: topologies/three-members.yaml
steps:
  - apply:
      - ../../fixtures/karmada/to-east.yaml
      - ../../fixtures/karmada/web-with-config.yaml
    expect:
      - {captures: propagationpolicy/web, objects: [deployment/web]}
      - {propagation: deployment/web, clusters: [east]}
      - {propagation: configmap/settings, clusters: []}
      - {propagation: secret/login, clusters: []}
