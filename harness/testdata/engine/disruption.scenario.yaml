apiVersion: landfall.test/v1
kind: Scenario
name: a-budget-blocks-until-there-is-slack
topology: ../fixtures/nodes.yaml
steps:
  - cordon: b
  - apply: [../fixtures/web.yaml, ../fixtures/budget.yaml]
  - uncordon: b
  - drain: a
    expect: [{drain: node/a, blocked: true}, {pods: deployment/web, evicted: 0, perNode: {a: 2}}]
  - scale: {deployment/web: 3}
  - drain: a
    expect: [{pods: deployment/web, evicted: 2, perNode: {b: 3}}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: two-budgets-block-for-good
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/on-ssd.yaml
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one}, spec: {minAvailable: 0, selector: {}}}
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: two}, spec: {minAvailable: 0, selector: {}}}
  - drain: a
    expect: [{drain: node/a, blocked: true}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-budget-over-a-bare-pod
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: solo}
        spec:
          nodeName: a
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {maxUnavailable: 1, selector: {}}}
  - drain: a
    expect: [{drain: node/a, blocked: true}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-statefulset-drains-one-by-one
topology: ../fixtures/nodes.yaml
steps:
  - cordon: b
  - apply:
      - ../fixtures/db.yaml
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {maxUnavailable: 1, selector: {}}}
  - uncordon: b
  - drain: a
    expect: [{pods: statefulset/db, evicted: 3, perNode: {b: 3}}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-budget-does-not-stop-a-taint
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/on-ssd.yaml, ../fixtures/budget.yaml]
  - taint: {node/a: "x:NoExecute"}
    expect: [{pods: deployment/web, evicted: 2, running: 0, pending: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-between-twin-victims-is-luck
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/high.yaml
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: batch}
        spec:
          replicas: 2
          selector: {matchLabels: {app: batch}}
          template:
            metadata: {labels: {app: batch}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: urgent}
        spec:
          priorityClassName: high
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
    expect:
      - {pods: deployment/batch, evicted: 1, running: 1, because: resources}
      - {pods: pod/urgent, nodes: [a]} # want: nodes:
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-takes-the-lower-victim
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/high.yaml
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: middle}, value: 500}
      - apiVersion: v1
        kind: Pod
        metadata: {name: low}
        spec:
          nodeName: a
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: middle}
        spec:
          nodeName: b
          priorityClassName: middle
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: urgent}
        spec:
          priorityClassName: high
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
    expect:
      - {pods: pod/urgent, nodes: [a]}
      - {pods: pod/middle, evicted: 0}
      - {object: pod/low, absent: true}
---
apiVersion: landfall.test/v1
kind: Scenario
name: many-preempt-many
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/high.yaml
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: batch}
        spec:
          replicas: 8
          selector: {matchLabels: {app: batch}}
          template:
            metadata: {labels: {app: batch}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 1}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: urgent}
        spec:
          replicas: 5
          selector: {matchLabels: {app: urgent}}
          template:
            metadata: {labels: {app: urgent}}
            spec:
              priorityClassName: high
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 2}}}]
    expect:
      - {pods: deployment/urgent, running: 4, pending: 1}
      - {pods: deployment/batch, running: 0, pending: 8}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-second-taint-cuts-a-toleration-short
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: solo}
        spec:
          nodeName: a
          tolerations: [{key: x, operator: Exists, effect: NoExecute, tolerationSeconds: 3600}]
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - taint: {node/a: "x:NoExecute"}
  - wait: 10ms
    expect: [{pods: pod/solo, running: 1}]
  - taint: {node/a: "y:NoExecute"}
    expect: [{pods: pod/solo, running: 0, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-budget-with-pending-pods
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 3
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 50%, selector: {}}}
  - drain: a
    expect: [{drain: node/a, blocked: true}]
  - delete: pdb/web
  - drain: a
    expect: [{pods: deployment/web, running: 1, pending: 2, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-condition-taint-by-hand
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/web.yaml
  - taint: {node/b: "node.kubernetes.io/unreachable:NoExecute"}
    expect: [{pods: deployment/web, running: 2}]
  - taint: {node/b: "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"}
    expect: [{pods: deployment/web, running: 2, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-pinned-pod-is-evicted-from-a-no-execute-node
topology: ../fixtures/nodes.yaml
steps:
  - taint: {node/b: "x:NoExecute"}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: solo}
        spec:
          nodeName: b
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {object: pod/solo, absent: true}
