apiVersion: landfall.test/v1
kind: Scenario
name: a-feature-gate-reaches-every-program
topology: {nodes: [{name: a, taints: ["level=5:NoSchedule"]}], kubernetes: {featureGates: {TaintTolerationComparisonOperators: true}}}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              tolerations: [{key: level, operator: Gt, value: "3"}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: deployment/web, running: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: without-the-gate-the-field-is-invalid
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              tolerations: [{key: level, operator: Gt, value: "3"}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{admission: deployment/web, verdict: invalid}]
