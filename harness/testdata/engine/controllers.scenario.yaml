apiVersion: landfall.test/v1
kind: Scenario
name: a-kubelet-turns-away-a-pinned-pod-that-does-not-fit
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: wrong}
        spec:
          nodeName: b
          nodeSelector: {disk: ssd}
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: huge}
        spec:
          nodeName: b
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 64}}}]
    expect:
      - {pods: pod/wrong, running: 0} # want: pods: .*NodeAffinity
      - {pods: pod/huge, running: 0} # want: pods: .*OutOfcpu
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-rollout-can-be-undone
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/web.yaml
  - patch: {deployment/web: {spec: {template: {spec: {nodeSelector: {disk: nvme}}}}}}
    expect: [{pods: deployment/web, running: 2, pending: 1, rollout: stuck}]
  - scale: {deployment/web: 5}
    expect: [{pods: deployment/web, running: {min: 4}, pending: {min: 1}, rollout: stuck}]
  - patch: {deployment/web: {spec: {template: {spec: {nodeSelector: null}}}}}
    expect: [{pods: deployment/web, running: 5, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-deleted-workload-can-come-back-at-once
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/db.yaml, ../fixtures/web.yaml]
  - delete: [../fixtures/db.yaml, ../fixtures/web.yaml]
  - apply: [../fixtures/db.yaml, ../fixtures/web.yaml]
    expect: [{pods: statefulset/db, running: 3, evicted: 0}, {pods: deployment/web, running: 2}]
  - delete: ../fixtures/web.yaml
    expect: [{pods: {selector: app=web}, running: 0, evicted: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-pod-that-loses-its-label-is-replaced
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: stray, labels: {app: old}}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: old}
        spec:
          replicas: 1
          selector: {matchLabels: {app: old}}
          template:
            metadata: {labels: {app: old}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - label: {pod/stray: app=free}
    expect: [{pods: rs/old, running: 1, evicted: 0}, {pods: {selector: app}, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-relabelled-statefulset-pod-blocks-its-name
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/db.yaml
  - label: {pod/db-1: app=free}
    expect: [{pods: statefulset/db, running: 2, refused: already exists}]
  - delete: pod/db-1
    expect: [{pods: statefulset/db, running: 3}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-gated-deployment
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              schedulingGates: [{name: example.com/wait}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: deployment/web, running: 0, pending: 2, because: gated, rollout: stuck}]
  - patch: {deployment/web: {spec: {template: {spec: {schedulingGates: null}}}}}
    expect: [{pods: deployment/web, running: 2, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: jobs-of-every-sort
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: indexed}
        spec:
          completionMode: Indexed
          completions: 3
          parallelism: 5
          template:
            metadata: {labels: {app: indexed}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: idle}
        spec:
          parallelism: 0
          template:
            metadata: {labels: {app: idle}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: nothing}
        spec:
          completions: 0
          template:
            metadata: {labels: {app: nothing}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: later}
        spec:
          suspend: true
          template:
            metadata: {labels: {app: later}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {pods: job/indexed, running: 3}
      - {pods: job/idle, running: 0}
      - {pods: job/nothing, running: 0}
      - {pods: job/later, running: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-namespace-label-lets-affinity-through
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/shop.yaml]
  - apply: ../fixtures/pinned.yaml
    namespace: shop
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: solo}
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchLabels: {app: cache}}, namespaceSelector: {matchLabels: {open: "yes"}}, topologyKey: disk}
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: pod/solo, running: 0, because: podAffinity}]
  - label: {namespace/shop: open=yes}
    expect: [{pods: pod/solo, nodes: [a]}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-device-claim-with-no-driver
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: gpu}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: train}
        spec:
          replicas: 2
          selector: {matchLabels: {app: train}}
          template:
            metadata: {labels: {app: train}}
            spec:
              resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: deployment/train, running: 0, pending: 2}]
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: b}
      spec: {driver: gpu.example.com, nodeName: b, pool: {name: b, generation: 1, resourceSliceCount: 1}, devices: [{name: first}]}
    expect: [{pods: deployment/train, running: 1, pending: 1, nodes: [b]}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-daemonset-with-a-host-port-cannot-surge
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", ports: [{containerPort: 80, hostPort: 80}]}]
  - restart: daemonset/agent
    expect: [{pods: daemonset/agent, running: 2, pending: 1, because: ports, rollout: stuck}]
