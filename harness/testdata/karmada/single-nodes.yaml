apiVersion: landfall.test/v1
kind: Topology
members:
  - {name: east, labels: {env: prod}, region: us, nodes: [{name: node}]}
  - {name: west, labels: {env: prod}, region: eu, nodes: [{name: node}]}
  - {name: south, labels: {env: test}, region: ap, nodes: [{name: node}]}
