apiVersion: landfall.test/v1
kind: Scenario
name: a-pod-starts-once-its-secret-exists
topology: {nodes: [{name: a}]}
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
              containers: [{name: c, image: pause, envFrom: [{secretRef: {name: login}}]}]
    expect:
      - {pods: deployment/web, running: 0, cannotStart: 1, message: 'secret "login" not found', rollout: stuck}
  - apply:
      - {apiVersion: v1, kind: Secret, metadata: {name: login}}
    expect:
      - {pods: deployment/web, running: 1, rollout: complete}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-cannotStart-all-of-them-start
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause}]
    expect:
      - {pods: pod/p, cannotStart: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-message-it-cannot-start-for-another-reason
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause, envFrom: [{secretRef: {name: login}}]}]
    expect:
      - {pods: pod/p, running: 0, cannotStart: 1, message: configmap}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-pods-one-that-cannot-start-is-not-expected
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause, envFrom: [{secretRef: {name: login}}]}]
    expect:
      - {pods: pod/p, running: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-disk-moves-once-its-pod-is-gone
topology: {nodes: [{name: a}, {name: b}]}
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: first}
        spec:
          containers: [{name: c, image: pause, volumeMounts: [{name: v, mountPath: /v}]}]
          volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
          nodeSelector: {kubernetes.io/hostname: a}
      - apiVersion: v1
        kind: Pod
        metadata: {name: second}
        spec:
          containers: [{name: c, image: pause, volumeMounts: [{name: v, mountPath: /v}]}]
          volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
          nodeSelector: {kubernetes.io/hostname: b}
    expect:
      - {pods: pod/second, running: 0, cannotStart: 1, message: Multi-Attach}
  - delete: pod/first
    expect:
      - {pods: pod/second, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: rejected-pods-fail-or-wait
topology: {nodes: [{name: a}]}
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
              containers: [{name: c, image: pause}]
              securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: once}
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: c, image: pause}]
              securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: windows}
        spec:
          containers: [{name: c, image: pause}]
          os: {name: windows}
    expect:
      - {pods: deployment/web, running: 0, cannotStart: 1, message: "SysctlForbidden.*again and again"}
      - {object: job/once, matches: {status: {failed: 1}}}
      - {object: pod/windows, matches: {status: {phase: Failed, reason: PodOSNotSupported}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: nothing-sets-a-readiness-gate
topology: {nodes: [{name: a}]}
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
              containers: [{name: c, image: pause}]
              readinessGates: [{conditionType: example.com/registered}]
    expect:
      - {pods: deployment/web, running: 1, rollout: stuck}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-deleted-pod-fails
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p, finalizers: [example.com/hold]}
        spec:
          containers: [{name: c, image: pause}]
  - delete: pod/p
    expect:
      - {object: pod/p, matches: {status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 143}}}]}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-pod-of-a-removed-node-counts-against-its-index
topology: {nodes: [{name: a}, {name: b}]}
steps:
  - apply:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: parts}
        spec:
          completionMode: Indexed
          completions: 2
          parallelism: 2
          backoffLimitPerIndex: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: c, image: pause}]
              affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: kubernetes.io/hostname}]}}
  - removeNodes: a
    expect:
      - {pods: job/parts, running: 1, evicted: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-pod-waits-for-its-claim-and-then-for-a-device
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: train}
        spec:
          selector: {matchLabels: {app: train}}
          template:
            metadata: {labels: {app: train}}
            spec:
              containers: [{name: c, image: pause}]
              resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
    expect:
      - {pods: deployment/train, running: 0, pending: 1, because: {devices: [a]}}
  - apply:
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: gpu}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
    expect:
      - {pods: deployment/train, running: 0, pending: 1, because: {devices: [a]}, message: cannot allocate}
  - apply:
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: a}
        spec: {driver: example.com, nodeName: a, pool: {name: a, resourceSliceCount: 1}, devices: [{name: one}]}
    expect:
      - {pods: deployment/train, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: volumes-count-against-the-attach-limit
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk.example.com, nodeID: a, allocatable: {count: 1}}]}}
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: more}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: first}
        spec:
          containers: [{name: c, image: pause, volumeMounts: [{name: v, mountPath: /v}]}]
          volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: second}
        spec:
          containers: [{name: c, image: pause, volumeMounts: [{name: v, mountPath: /v}]}]
          volumes: [{name: v, persistentVolumeClaim: {claimName: more}}]
    expect:
      - {pods: pod/second, running: 0, because: [volume]}
