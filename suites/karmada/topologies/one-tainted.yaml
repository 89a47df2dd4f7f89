apiVersion: landfall.test/v1
kind: Topology
members:
  - {name: east, nodes: [{name: node}]}
  - {name: west, nodes: [{name: node}]}
  - {name: south, taints: ["regulated=true:NoSchedule"], nodes: [{name: node}]}
