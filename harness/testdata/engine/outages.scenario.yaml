apiVersion: landfall.test/v1
kind: Scenario
name: a-node-fails-and-comes-back
topology:
  nodes: [{name: a}, {name: b}]
steps:
  - cordon: b
  - apply: ../fixtures/db.yaml
  - apply: ../fixtures/web.yaml
  - apply: ../fixtures/agent.yaml
  - uncordon: b
  - failNodes: a
    expect:
      - {pods: deployment/web, running: 2, evicted: 2, nodes: [b], available: 0}
      - {pods: deployment/web}
      - {pods: statefulset/db, running: 0, evicted: 3}
      - {pods: statefulset/db, running: 3} # want: running: 0 \(it stays Terminating, since a does not answer
      - {pods: daemonset/agent, running: 1, evicted: 0}
      - {pods: daemonset/agent} # want: running: nothing replaces agent-.*tolerates node.kubernetes.io/unreachable
      - object: node/a
        matches: {status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown}, {type: MemoryPressure}, {type: DiskPressure}, {type: PIDPressure}]}}
      - object: pod/db-0
        matches: {spec: {tolerations: [{tolerationSeconds: 300}, {key: node.kubernetes.io/unreachable, tolerationSeconds: 300}]}}
  - cordon: b
  - recoverNodes: a
    expect:
      - {pods: statefulset/db, running: 3, nodes: [a]}
      - {pods: daemonset/agent, running: 2, available: 1, rollout: complete}
      - {pods: deployment/web, running: 2, evicted: 0, nodes: [b]}
  - recoverNodes: a # want: failed: recoverNodes: none of these nodes has failed
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-zone-that-is-mostly-down-evicts-nothing
topology:
  nodes:
    - {name: a, labels: {topology.kubernetes.io/zone: one}}
    - {name: rest, count: 3, labels: {topology.kubernetes.io/zone: one}}
    - {name: b, labels: {topology.kubernetes.io/zone: two}}
steps:
  - cordon: kubernetes.io/hostname!=a
  - apply: ../fixtures/web.yaml
  - uncordon: b
  - failNodes: [a, rest-1, rest-2]
    expect:
      - {pods: deployment/web, running: 0, evicted: 0}
      - {pods: deployment/web, running: 2} # want: running: 0 \(a does not answer, and the node lifecycle controller evicts nothing
  - name: one that is wholly down is emptied
    failNodes: rest-3
    expect: [{pods: deployment/web, running: 2, evicted: 2, nodes: [b]}]
  - name: with every node down, nothing is evicted
    failNodes: b
    expect: [{pods: deployment/web, running: 0, evicted: 0}]
  - name: until there is one that answers
    addNodes: [{name: c, labels: {topology.kubernetes.io/zone: two}}]
    expect: [{pods: deployment/web, running: 2, evicted: 2, nodes: [c]}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-shorter-toleration-gets-the-last-place
topology:
  nodes: [{name: a}]
steps:
  - apply: ../fixtures/web.yaml
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: hasty}
        spec:
          selector: {matchLabels: {app: hasty}}
          template:
            metadata: {labels: {app: hasty}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
              tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 200}]
  - addNodes: [{name: b, capacity: {pods: 1}}]
  - failNodes: a
    expect:
      - {pods: deployment/hasty, running: 1}
      - {pods: deployment/web, running: 0, pending: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: removing-a-failed-node-frees-its-pods
topology:
  nodes: [{name: a}]
steps:
  - apply: ../fixtures/db.yaml
  - addNodes: [{name: b}]
  - failNodes: a
  - drain: a
    expect: [{drain: a, blocked: true}]
  - removeNodes: a
    expect: [{pods: statefulset/db, running: 3, nodes: [b]}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-disk-stays-with-its-failed-node
topology:
  nodes: [{name: a}]
  assume: [storageClass]
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: store}
        spec:
          selector: {matchLabels: {app: store}}
          template:
            metadata: {labels: {app: store}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", volumeMounts: [{name: data, mountPath: /data}]}]
              volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  - addNodes: [{name: b}]
  - failNodes: a
    expect: [{pods: deployment/store, running: 0, cannotStart: 1, message: Multi-Attach}]
  - recoverNodes: a
    expect: [{pods: deployment/store, running: 1, nodes: [b]}]
