# The description of each is what the search must come to.
apiVersion: landfall.test/v1
kind: Scenario
name: twins
description: "proved in 1"
# Nothing tells the nodes apart.
topology: {nodes: [{name: node, count: 20}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 8
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
    expect:
      - {pods: deployment/web, running: 8}
---
apiVersion: landfall.test/v1
kind: Scenario
name: twin-zones
description: "proved in 1"
# Nor the zones.
topology: {nodes: [{name: z0, count: 2, labels: {topology.kubernetes.io/zone: z0}}, {name: z1, count: 2, labels: {topology.kubernetes.io/zone: z1}}, {name: z2, count: 2, labels: {topology.kubernetes.io/zone: z2}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 6
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
              topologySpreadConstraints:
                - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
    expect:
      - {pods: deployment/web, spread: {by: topology.kubernetes.io/zone, maxSkew: 0}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: one-in-a-thousand
description: "fails: went to gpu, which tied with 9 other nodes"
# Each of three Pods has one chance in ten.
topology: {nodes: [{name: cpu, count: 9}, {name: gpu}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api, tier: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 0, memory: 0}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: shop}
        spec:
          replicas: 1
          selector: {matchLabels: {app: shop}}
          template:
            metadata: {labels: {app: shop, tier: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 0, memory: 0}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, tier: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 0, memory: 0}}}]
    expect:
      - {pods: {selector: tier=web}, where: [{nodes: [gpu], count: {max: 2}}]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: tie-decides-a-drain
description: "fails: went to node-5"
# A count is as much a matter of luck as a place.
topology: {nodes: [{name: node, count: 5}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
  - drain: node-5
    expect:
      - {pods: deployment/web, evicted: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: two-wait-for-one-place
description: "fails: was scheduled before api"
# Either may get it.
topology: {nodes: [{name: node}]}
steps:
  - cordon: node
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
  - uncordon: node
    expect:
      - {pods: deployment/api, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: priority-decides-who-waits
description: "proved in 1"
# The queue is in order of priority.
topology: {nodes: [{name: node}]}
steps:
  - cordon: node
  - apply:
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
              priorityClassName: high
  - uncordon: node
    expect:
      - {pods: deployment/web, running: 1}
      - {pods: deployment/api, running: 0, pending: 1, evicted: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: two-wait-for-a-quota
description: "fails: got the quota for a Pod before api"
# Either controller may get it.
topology: {nodes: [{name: node}]}
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 0}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              containers: [{name: main, image: pause}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
  - apply: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 1}}}]
    expect:
      - {pods: deployment/api, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-quota-is-used-in-full
description: "proved"
# However they share it.
topology: {nodes: [{name: node}]}
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 0}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 2
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
  - apply: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 3}}}]
    expect:
      - {pods: {selector: tier=web}, running: 3, refused: exceeded quota}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-picks-a-node
description: "fails: preempted Pods on west, which tied with east"
# The victims cost the same on both.
topology: {nodes: [{name: east}, {name: west}]}
steps:
  - apply:
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: low}
        spec:
          replicas: 2
          selector: {matchLabels: {app: low}}
          template:
            metadata: {labels: {app: low}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
              priorityClassName: high
    expect:
      - {pods: deployment/web, nodes: [east]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preemption-picks-a-victim
description: "fails: had started after its equals"
# They started within a second of each other.
topology: {nodes: [{name: node}]}
steps:
  - apply:
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 2}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: batch}
        spec:
          replicas: 1
          selector: {matchLabels: {app: batch}}
          template:
            metadata: {labels: {app: batch}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 2}}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 2}}}]
              priorityClassName: high
    expect:
      - {pods: deployment/batch, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: scale-down-picks-a-pod
description: "fails: on west was removed"
# The two rank equal.
topology: {nodes: [{name: east}, {name: west}]}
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
              containers: [{name: main, image: pause}]
  - scale: {deployment/web: 1}
    expect:
      - {pods: deployment/web, nodes: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: scale-down-thins-the-crowd
description: "proved"
# The controller takes from the node with more.
topology: {nodes: [{name: east}, {name: west}]}
steps:
  - cordon: west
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
              containers: [{name: main, image: pause}]
  - uncordon: west
  - cordon: east
  - scale: {deployment/web: 3}
  - scale: {deployment/web: 2}
    expect:
      - {pods: deployment/web, perNode: {east: 1, west: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: successor-meets-a-terminating-pod
description: "fails: was scheduled before"
# While the old Pod takes room on the large node, the new one goes to the small.
topology: {nodes: [{name: large}, {name: small, capacity: {cpu: 3}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
    expect:
      - {pods: deployment/web, nodes: [large]}
  - restart: deployment/web
    expect:
      - {pods: deployment/web, nodes: [large]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-budget-lets-one-go
description: "fails: was evicted before others"
# The other stays, since the first finds no node.
topology: {nodes: [{name: node}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one}, spec: {minAvailable: 1, selector: {matchLabels: {tier: web}}}}
  - drain: node
    expect:
      - {drain: node, blocked: true}
      - {pods: deployment/web, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-volume-picks-a-zone
description: "fails: the volume of data was made in west"
# With Immediate binding, it does not wait for its Pod.
topology: {nodes: [{name: one, labels: {topology.kubernetes.io/zone: east}}, {name: two, labels: {topology.kubernetes.io/zone: west}}]}
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: zonal}, provisioner: disk.example.com}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
              nodeSelector: {topology.kubernetes.io/zone: east}
              volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    expect:
      - {pods: deployment/web, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-sample-misses-a-node
description: "fails: scored only 100 of 150 nodes"
# Of 150 nodes the scheduler scores 100.
topology: {nodes: [{name: hdd, count: 149}, {name: fast, labels: {disk: ssd}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause}]
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 100, preference: {matchExpressions: [{key: disk, operator: Exists}]}}
    expect:
      - {pods: deployment/web, nodes: [fast]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-later-pod-finds-no-room
description: "fails: went to gpu"
# A rehearsal cannot place it, so a real run decides.
topology: {nodes: [{name: cpu, count: 3}, {name: gpu}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: trainer}
        spec:
          replicas: 1
          selector: {matchLabels: {app: trainer}}
          template:
            metadata: {labels: {app: trainer}}
            spec:
              containers: [{name: main, image: pause, resources: {requests: {cpu: 4}}}]
              nodeSelector: {kubernetes.io/hostname: gpu}
    expect:
      - {pods: deployment/trainer, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-pair-of-nodes
description: "proved in 10"
# Most of these runs are rehearsals.
topology: {nodes: [{name: n1, labels: {rank: '1'}}, {name: n2, labels: {rank: '2'}}, {name: n3, labels: {rank: '3'}}, {name: n4, labels: {rank: '4'}}, {name: n5, labels: {rank: '5'}}]}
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
              containers: [{name: main, image: pause}]
    expect:
      - {pods: deployment/web, spread: {by: rank, domains: 2}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-daemonset-sticks-somewhere
description: "sampled"
# Its controller updates the nodes in no set order.
topology: {nodes: [{name: node, count: 2}]}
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
              containers: [{name: main, image: pause}]
  - patch: {daemonset/agent: {spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 9}}}]}}}}}
    expect:
      - {pods: daemonset/agent, running: 1, pending: 1, rollout: stuck}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-daemonset-rolls
description: "proved in 1"
# The order makes no difference.
topology: {nodes: [{name: node, count: 3}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          updateStrategy: {rollingUpdate: {maxUnavailable: 2}}
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              containers: [{name: main, image: pause}]
  - restart: daemonset/agent
    expect:
      - {pods: daemonset/agent, running: 3, rollout: complete}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-drain-replaces-one-by-one
description: "fails: was replaced before the next Pod was evicted"
# While api has yet to be evicted it counts in zone a, and keeps the successor of web out of that zone.
topology: {nodes: [{name: first, labels: {topology.kubernetes.io/zone: a}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 100, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 100, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}}
              topologySpreadConstraints:
                - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {tier: web}}}
  - addNodes: [{name: second, labels: {topology.kubernetes.io/zone: a}}, {name: third, labels: {topology.kubernetes.io/zone: b}}]
  - drain: first
    expect:
      - {pods: deployment/web, nodes: [second]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-taint-evicts-one-by-one
description: "fails: was scheduled before api"
# While api has yet to be evicted it counts in zone a, and keeps the successor of web out of that zone.
topology: {nodes: [{name: first, labels: {topology.kubernetes.io/zone: a}}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 100, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, tier: web}}
            spec:
              containers: [{name: main, image: pause}]
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 100, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}}
              topologySpreadConstraints:
                - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {tier: web}}}
  - addNodes: [{name: second, labels: {topology.kubernetes.io/zone: a}}, {name: third, labels: {topology.kubernetes.io/zone: b}}]
  - taint: {node/first: "k=v:NoExecute"}
    expect:
      - {pods: deployment/web, nodes: [second]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-victim-of-anti-affinity-can-come-back
description: "sampled"
topology: {nodes: [{name: only}]}
steps:
  - apply:
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: low}
        spec:
          selector: {matchLabels: {app: low}}
          template: {metadata: {labels: {app: low}}, spec: {containers: [{name: main, image: pause}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: shy}
        spec:
          priorityClassName: high
          containers: [{name: main, image: pause}]
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchLabels: {app: low}}, topologyKey: kubernetes.io/hostname}
    expect: [{pods: deployment/low, running: 0, pending: 1, evicted: 1}]
