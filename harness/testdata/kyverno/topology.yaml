apiVersion: landfall.test/v1
kind: Topology
kyverno: {}
nodes: [{name: node}]
