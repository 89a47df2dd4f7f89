apiVersion: landfall.test/v1
kind: Topology
description: One open node, and four whose taints differ in key, value or effect.
nodes:
  - {name: open}
  - {name: db, taints: ["dedicated=db:NoSchedule"]}
  - {name: db-strict, taints: ["dedicated=db:NoExecute"]}
  - {name: ci, taints: ["dedicated=ci:NoSchedule"]}
  - {name: gpu, taints: ["gpu:NoSchedule"]}
