apiVersion: landfall.test/v1
kind: Topology
description: Room for two Pods of 400m.
nodes:
  - {name: small, capacity: {cpu: 1}}
