apiVersion: landfall.test/v1
kind: Topology
description: Five nodes alike.
nodes:
  - {name: worker, count: 5}
