# These run in order on one kind cluster. The label "want" is the status, and the description is a
# pattern for what is reported.
apiVersion: landfall.test/v1
kind: Scenario
name: nodes-are-the-topologys
labels: {want: passed}
topology:
  nodes:
    - name: big
      labels: {node-role.kubernetes.io/batch: "", kubernetes.io/arch: arm64}
      taints: ["batch=true:NoExecute"]
      capacity: {cpu: "512", example.com/gpu: "1", pods: "2"}
    - {name: plain}
steps:
  - as: alice
    apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: everywhere}
        spec:
          selector: {matchLabels: {app: everywhere}}
          template:
            metadata: {labels: {app: everywhere}}
            spec:
              tolerations: [{operator: Exists}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: train}
        spec:
          replicas: 2
          selector: {matchLabels: {app: train}}
          template:
            metadata: {labels: {app: train}}
            spec:
              tolerations: [{key: batch, operator: Exists}]
              nodeSelector: {kubernetes.io/arch: arm64}
              containers:
                - name: main
                  image: registry.k8s.io/pause:3.10
                  resources: {requests: {cpu: "100"}, limits: {example.com/gpu: "1"}}
    expect:
      - {pods: daemonset/everywhere, perNode: {big: 1, plain: 1}}
      - {pods: deployment/train, running: 1, pending: 1, eligible: [big], because: [resources]}
      - object: node/plain
        matches: {status: {allocatable: {cpu: "4", memory: 16Gi}, nodeInfo: {operatingSystem: linux}}}
  - removeNodes: [plain]
    expect:
      - {pods: daemonset/everywhere, perNode: {big: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-larger-topology-gets-more-machines-with-the-loaded-image
labels: {want: passed}
topology:
  nodes: [{name: node, count: 3}]
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: local}
        spec:
          selector: {matchLabels: {app: local}}
          template:
            metadata: {labels: {app: local}}
            spec:
              containers: [{name: main, image: "example.test/landfall-local:1", imagePullPolicy: Never}]
    expect:
      - {pods: daemonset/local, running: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: pods-that-cannot-start
labels: {want: failed}
description: "(?s)ErrImageNeverPull.*(ErrImagePull|ImagePullBackOff).*FailedMount.*\"absent\" not found.*not ready after.*Readiness probe"
topology:
  nodes: [{name: node, count: 3}]
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: unloaded}
        spec:
          containers: [{name: main, image: "example.test/absent:1", imagePullPolicy: Never}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: unpulled}
        spec:
          selector: {matchLabels: {app: unpulled}}
          template:
            metadata: {labels: {app: unpulled}}
            spec:
              containers: [{name: main, image: "127.0.0.1:1/absent:1"}]
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: unmounted}
        spec:
          replicas: 2
          selector: {matchLabels: {app: unmounted}}
          template:
            metadata: {labels: {app: unmounted}}
            spec:
              volumes: [{name: settings, configMap: {name: absent}}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", volumeMounts: [{name: settings, mountPath: /settings}]}]
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: unready}
        spec:
          selector: {matchLabels: {app: unready}}
          template:
            metadata: {labels: {app: unready}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", readinessProbe: {tcpSocket: {port: 80}}}]
    expect:
      - pods: pod/unloaded
      - pods: deployment/unpulled
      - pods: statefulset/unmounted
      - pods: daemonset/unready
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-pod-starts-once-its-secret-has-come
labels: {want: passed}
topology:
  nodes: [{name: node, count: 3}]
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: early}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", envFrom: [{secretRef: {name: late}}]}]
      - {apiVersion: v1, kind: Secret, metadata: {name: late}, stringData: {KEY: value}}
    expect:
      - {pods: pod/early, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: too-many-nodes
labels: {want: skipped}
description: kind would need 1001 containers
topology:
  nodes: [{name: node, count: 1000}]
steps:
  - expect: [{object: node/node-1, matches: {kind: Node}}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-node-with-no-machine
labels: {want: skipped}
description: Use addNodes
topology:
  nodes: [{name: node, count: 3}]
steps:
  - apply: [{apiVersion: v1, kind: Node, metadata: {name: paper}}]
    expect: [{object: node/paper, matches: {kind: Node}}]
