apiVersion: landfall.test/v1
kind: Scenario
name: passes
topology: {nodes: [{name: node, count: 2}]}
steps:
  - apply: [web.yaml]
    expect: [{pods: deployment/web, running: 1}]
