apiVersion: landfall.test/v1
kind: Topology
description: Two nodes alike.
nodes:
  - {name: worker, count: 2}
