package main

const exampleScenario = `apiVersion: landfall.test/v1
kind: Scenario
name: %s
description: One replica on each SSD node, so the fourth waits.
topology: nodes.yaml
steps:
  - apply: [web.yaml]
    expect:
      - pods: deployment/web
        running: 3
        nodes: disk=ssd
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
  - scale: {deployment/web: 4}
    expect:
      - pods: deployment/web
        running: 3
        pending: 1
        because: [podAntiAffinity]
`

const exampleTopology = `apiVersion: landfall.test/v1
kind: Topology
nodes:
  - {name: fast, count: 3, labels: {disk: ssd}}
  - {name: slow, labels: {disk: hdd}}
`

const exampleWorkload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector:
        disk: ssd
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: web}
      containers:
        - name: web
          image: nginx:1.29
`
