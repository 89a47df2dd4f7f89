apiVersion: landfall.test/v1
kind: Topology
nodes:
  - {name: worker, zones: [a, b, c], capacity: {cpu: 4, memory: 16Gi}}
