apiVersion: landfall.test/v1
kind: Topology
nodes:
  - {name: worker, zones: [a, b, c], count: 1, labels: {pool: web}}
