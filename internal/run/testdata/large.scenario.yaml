apiVersion: landfall.test/v1
kind: Scenario
name: large
# Too large for scores to be logged. Ties go to the first node by name, and yet the small lead of the last must win.
topology: {nodes: [{name: node, count: 99}, {name: roomy, capacity: {cpu: 5}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: idle}
        spec:
          replicas: 310
          selector: {matchLabels: {app: idle}}
          template:
            metadata: {labels: {app: idle}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 0, memory: 0}}}]
      - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 400m}}}]}}
    expect:
      - {pods: deployment/idle, running: 310}
      - {pods: pod/web, nodes: [roomy]}
