# The second leaves a machine paused, which the reset before the third has to thaw.
apiVersion: landfall.test/v1
kind: Scenario
name: a-paused-node-is-lost-and-comes-back
labels: {want: passed}
topology:
  nodes: [{name: a}, {name: b}]
steps:
  - cordon: b
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - uncordon: b
  - failNodes: a
    expect:
      - {pods: deployment/web, running: 1, evicted: 1, nodes: [b], available: 0}
      - {pods: statefulset/db, running: 0, evicted: 1}
      - {pods: daemonset/agent, running: 1, evicted: 0}
  - recoverNodes: a
    expect:
      - {pods: statefulset/db, running: 1}
      - {pods: daemonset/agent, running: 2, rollout: complete}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-node-is-left-paused
labels: {want: passed}
topology:
  nodes: [{name: a}, {name: b}]
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - failNodes: a
    expect: [{pods: daemonset/agent, running: 1, nodes: [b]}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-twin-takes-over
labels: {want: passed}
topology:
  nodes: [{name: a}]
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
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - replaceNodes: a
    expect: [{pods: deployment/web, running: 1, evicted: 1, nodes: [a-new]}]
