apiVersion: landfall.test/v1
kind: Topology
members:
  - name: east
    labels: {env: prod}
    provider: aws
    region: us
    zones: [us-a, us-b]
    nodes: [{name: node, count: 4}]
  - name: west
    labels: {env: prod}
    provider: gcp
    region: us
    zones: [us-c]
    nodes: [{name: node, count: 2}]
  - name: south
    labels: {env: test}
    provider: aws
    region: eu
    zones: [eu-a]
    nodes: [{name: node, count: 1}]
