apiVersion: landfall.test/v1
kind: Scenario
name: waits
description: Stays in its second step until the test does something to it.
topology: {nodes: [{name: node, count: 2}]}
steps:
  - apply: [web.yaml]
  - wait: 10m
    expect: [{pods: deployment/web, running: 1}]
