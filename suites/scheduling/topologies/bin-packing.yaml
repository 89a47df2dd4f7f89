apiVersion: landfall.test/v1
kind: Topology
description: Three zones, and a scheduler that fills one node before it opens the next.
nodes:
  - {name: a, count: 2, labels: {topology.kubernetes.io/zone: a}}
  - {name: b, count: 2, labels: {topology.kubernetes.io/zone: b}}
  - {name: c, count: 2, labels: {topology.kubernetes.io/zone: c}}
kubernetes:
  schedulerConfig: bin-packing-scheduler.yaml
