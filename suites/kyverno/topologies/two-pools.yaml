apiVersion: landfall.test/v1
kind: Topology
description: Kyverno with its default configuration, and a general and a batch node.
kyverno: {}
nodes:
  - {name: general, labels: {pool: general}}
  - {name: batch, labels: {pool: batch}}
