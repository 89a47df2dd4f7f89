apiVersion: landfall.test/v1
kind: Scenario
name: claims-are-provisioned-and-released
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/claims.yaml
    expect:
      - {pods: statefulset/db, perNode: {a: 1, b: 1}}
      - {object: pvc/data-db-1, matches: {status: {phase: Bound}}}
  - restart: statefulset/db
    expect: [{pods: statefulset/db, evicted: 2, perNode: {a: 1, b: 1}}]
  - delete: statefulset/db
    expect: [{object: pvc/data-db-0, absent: true}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-static-volume-pins-its-pod
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: pod/reader, running: 0, because: volume, message: not found}]
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    expect: [{pods: pod/reader, running: 0, because: volume, message: unbound}]
  - apply:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: disk}
      spec:
        capacity: {storage: 1Gi}
        accessModes: [ReadWriteOnce]
        local: {path: /mnt/disk}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [hdd]}]}]}}
    expect: [{pods: pod/reader, eligible: [b]}]
  - delete: pvc/data
    expect: [{object: pvc/data, matches: {status: {phase: Bound}}}]
  - delete: pod/reader
    expect:
      - {object: pvc/data, absent: true}
      - {object: pv/disk, matches: {status: {phase: Released}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-claim-with-no-provisioner-rests
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp2}, provisioner: kubernetes.io/aws-ebs, volumeBindingMode: WaitForFirstConsumer}
      - apiVersion: v1
        kind: Pod
        metadata: {name: local}
        spec:
          volumes:
            - name: data
              ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: cloud}
        spec:
          volumes:
            - name: data
              ephemeral: {volumeClaimTemplate: {spec: {storageClassName: gp2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {pods: pod/local, running: 0, because: volume}
      - {pods: pod/cloud, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-storage-class-may-come-later
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect: [{pods: pod/reader, running: 0, because: volume}]
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disk.example.com}
    expect: [{pods: pod/reader, running: 1}]
