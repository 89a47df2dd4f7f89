apiVersion: landfall.test/v1
kind: Topology
description: The API server's own admission needs no Kyverno.
nodes:
  - {name: general}
