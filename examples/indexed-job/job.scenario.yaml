apiVersion: landfall.test/v1
kind: Scenario
name: indexed-job-example
description: The example's Jobs pass restricted Pod Security, and their Pods find nodes.
topology:
  nodes:
    - {name: worker, count: 3}
steps:
  - label: {namespace/default: pod-security.kubernetes.io/enforce=restricted}
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: shared
          annotations: {storageclass.kubernetes.io/is-default-class: "true"}
        provisioner: example.com/shared
      - job.yaml
      - merge.yaml
    expect:
      - {pods: job/landfall, running: 4}
      - {pods: job/landfall-merge, running: 1}
