apiVersion: landfall.test/v1
kind: Scenario
name: a-refused-scale-down-goes-on-once-the-policy-is-gone
topology: {nodes: [{name: a}]}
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
              containers: [{name: c, image: pause}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
  - scale: {deployment/web: 1}
    expect:
      - {pods: deployment/web, running: 2, refused: "replicaset-controller may not delete pods: .*guard"}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: deployment/web, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-refused-a-taint-cannot-evict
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
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
  - taint: {node/a: "k=v:NoExecute"}
    expect:
      - {pods: deployment/web, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-garbage-collector-is-refused-and-then-is-not
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: c, image: pause}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
  - delete: replicaset/web
    expect:
      - {pods: {selector: app=web}, running: 1, refused: generic-garbage-collector}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: {selector: app=web}, running: 0, evicted: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-binding-is-refused
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause}]
    expect:
      - {pods: pod/p, running: 0, pending: 1, refused: guard}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: pod/p, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-status-is-refused
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause}]
    expect:
      - {pods: pod/p, running: 0, cannotStart: 1, message: guard}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: pod/p, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-volume-is-refused
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumes]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause, volumeMounts: [{name: v, mountPath: /v}]}]
          volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
    expect:
      - {pods: pod/p, running: 0, pending: 1}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: pod/p, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-eviction-is-refused
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause}]
  - drain: a
    expect:
      - {drain: node/a, blocked: true}
      - {admission: pod/p, verdict: denied, policy: guard}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-blocked-a-finalizer-keeps-a-pod-on-a-drained-node
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p, finalizers: [example.com/hold]}
        spec:
          containers: [{name: c, image: pause}]
  - drain: a
    expect:
      - {pods: pod/p, running: 0, evicted: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-binding-is-refused-after-a-device-was-allocated
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: guard}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: guard}
        spec: {policyName: guard, validationActions: [Deny]}
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: gpu}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: a}
        spec: {driver: example.com, nodeName: a, pool: {name: a, resourceSliceCount: 1}, devices: [{name: one}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec:
          containers: [{name: c, image: pause}]
          resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: plain}
        spec:
          containers: [{name: c, image: pause}]
    expect:
      - {pods: pod/p, running: 0, pending: 1, refused: guard}
  - delete: validatingadmissionpolicybinding/guard
    expect:
      - {pods: pod/p, running: 1}
