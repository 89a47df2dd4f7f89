apiVersion: landfall.test/v1
kind: Topology
description: Two nodes in each of three zones.
nodes:
  - {name: a, count: 2, labels: {topology.kubernetes.io/zone: a}}
  - {name: b, count: 2, labels: {topology.kubernetes.io/zone: b}}
  - {name: c, count: 2, labels: {topology.kubernetes.io/zone: c}}
