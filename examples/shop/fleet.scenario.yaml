apiVersion: landfall.test/v1
kind: Scenario
name: web-is-split
topology:
  members:
    - {name: east, nodes: [{name: worker, count: 2}]}
    - {name: west, nodes: [{name: worker, count: 2}]}
steps:
  - apply: [split.yaml, chart]
    expect:
      - {propagation: deployment/web, replicas: {east: 2, west: 1}}
      - {pods: deployment/web, running: 3}
