apiVersion: landfall.test/v1
kind: Topology
members:
  - {name: east, labels: {env: prod}, region: us, nodes: [{name: node, count: 2}]}
  - {name: west, labels: {env: prod}, region: eu, nodes: [{name: node, count: 2}]}
  - {name: south, labels: {env: test}, region: ap, nodes: [{name: node, count: 2}]}
