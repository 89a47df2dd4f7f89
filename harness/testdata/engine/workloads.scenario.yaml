apiVersion: landfall.test/v1
kind: Scenario
name: statefulset-partitions-and-policies
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/db.yaml
  - patch: {statefulset/db: {spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}}
  - restart: statefulset/db
    expect: [{pods: statefulset/db, running: 3, evicted: 1, rollout: complete}]
  - patch: {statefulset/db: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}}
  - restart: statefulset/db
    expect: [{pods: statefulset/db, running: 3, evicted: 0}]
  - patch: {statefulset/db: {spec: {updateStrategy: {type: RollingUpdate}, template: {spec: {nodeSelector: {disk: nvme}}}}}}
    expect: [{pods: statefulset/db, running: 2, pending: 1, evicted: 1, rollout: stuck}]
  - scale: {statefulset/db: 0}
    expect: [{pods: statefulset/db, running: 0, evicted: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: parallel-statefulset-with-ordinals
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 3
          serviceName: db
          podManagementPolicy: Parallel
          ordinals: {start: 5}
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
    expect:
      - {pods: statefulset/db, running: 2, pending: 1, because: resources}
  - scale: {statefulset/db: 1}
    expect: [{pods: pod/db-5}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-daemonset-follows-nodes-taints-and-labels
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/agent.yaml
  - addNodes: [{name: c, count: 2}]
    expect: [{pods: daemonset/agent, perNode: {a: 1, b: 1, c-1: 1, c-2: 1}}]
  - removeNodes: c-1
    expect: [{pods: daemonset/agent, running: 3, evicted: 1}]
  - taint: {node/a: "x:NoSchedule", node/b: "x:NoExecute"}
    expect: [{pods: daemonset/agent, perNode: {a: 1, c-2: 1}, evicted: 1}]
  - restart: daemonset/agent
    expect: [{pods: daemonset/agent, rollout: complete, where: [{nodes: [c-2], count: 1}]}]
  - taint: {node/a: x-, node/b: x-}
    expect: [{pods: daemonset/agent, running: 3, rollout: complete}]
  - patch: {daemonset/agent: {spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}}
    expect: [{pods: daemonset/agent, perNode: {a: 1}}]
  - label: {node/a: disk-}
    expect: [{pods: daemonset/agent, running: 0, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-daemonset-waits-on-a-full-node
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: hog}
        spec:
          nodeName: a
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 4}}}]
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 1}}}]
    expect: [{pods: daemonset/agent, running: 1, pending: 1, because: resources, rollout: stuck}]
  - delete: pod/hog
  - restart: daemonset/agent
    expect: [{pods: daemonset/agent, running: 2, evicted: 2, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-evicted-job-starts-again
topology: ../fixtures/nodes.yaml
steps:
  - cordon: b
  - apply: ../fixtures/job.yaml
  - patch: {job/crunch: {spec: {parallelism: 1}}}
    expect: [{pods: job/crunch, running: 1, evicted: 1}]
  - uncordon: b
  - drain: a
    expect: [{pods: job/crunch, evicted: 1, perNode: {b: 1}}]
  - patch: {job/crunch: {spec: {suspend: true}}}
    expect: [{pods: job/crunch, running: 0, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-evicted-job-can-fail
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: crunch}
        spec:
          backoffLimit: 0
          template:
            metadata: {labels: {app: crunch}}
            spec:
              restartPolicy: Never
              nodeSelector: {disk: ssd}
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - taint: {node/a: "x:NoExecute"}
    expect:
      - {pods: job/crunch, running: 0, evicted: 1}
      - {object: job/crunch, matches: {status: {failed: 1}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: min-ready-seconds-are-waited-out
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          minReadySeconds: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - restart: deployment/web
    expect: [{pods: deployment/web, running: 1, evicted: 1, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: paused-and-recreated-deployments
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          paused: true
          strategy: {type: Recreate}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3}}}]
    expect: [{pods: deployment/web, running: 0}]
  - patch: {deployment/web: {spec: {paused: false}}}
  - restart: deployment/web
    expect: [{pods: deployment/web, running: 2, evicted: 2, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-replication-controller-adopts-a-pod
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: stray, labels: {app: old}}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: old}
        spec:
          replicas: 2
          template:
            metadata: {labels: {app: old}}
            spec:
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: {selector: app=old}, running: 2}, {pods: rc/old, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: pods-that-no-scheduler-places
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: orphan}
        spec:
          selector: {matchLabels: {app: orphan}}
          template:
            metadata: {labels: {app: orphan}}
            spec:
              schedulerName: other
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: lost}
        spec:
          nodeName: nowhere
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: pinned}
        spec:
          nodeName: b
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {pods: deployment/orphan, running: 0} # want: pods: no scheduler has looked at.*other
      - {pods: pod/lost, running: 0} # want: pods: .*nowhere
      - {pods: pod/pinned, nodes: [b]}
      - {pods: pod/pinned, eligible: [b]} # want: eligible: .*never met
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-readiness-gate-is-simulated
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
              readinessGates: [{conditionType: example.com/in-load-balancer}]
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: deployment/web, running: 1}]
