apiVersion: landfall.test/v1
kind: Scenario
name: every-field-fails
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/select-by-kind.yaml, ../../../fixtures/karmada/with-dependencies.yaml, ../../../fixtures/karmada/web-with-config.yaml]
    expect:
      - {propagation: deployment/web, clusters: []} # want: clusters: east: 1 .*claimed by propagationpolicy/web.*also matched by: propagationpolicy/by-kind
      - {propagation: deployment/web, notClusters: [east]} # want: notClusters: east: 1
      - {propagation: deployment/web, replicas: {east: 2}} # want: replicas: east: 1
      - {propagation: deployment/web, spread: {by: region, domains: 2}} # want: spread: us: 1
      - {propagation: deployment/web, policy: by-kind} # want: policy: propagationpolicy/web
      - {propagation: deployment/web, message: fit} # want: message: no message
      - {propagation: secret/login, clusters: []} # want: clusters: east .*a dependency of: deployment/web
      - {propagation: secret/unrelated, clusters: [east]} # want: clusters: none .*no policy claimed it
      - {propagation: deployment/wep, clusters: []} # want: propagation: it never existed
      - {propagation: namespace/karmada-system, clusters: [east]} # want: clusters: none
      - {captures: propagationpolicy/web, objects: [deployment/web, configmap/settings]} # want: objects: .*unexpected: secret/login
      - {captures: propagationpolicy/by-kind, objects: [deployment/web]} # want: objects: none .*missing: deployment/web
      - {captures: propagationpolicy/wep, objects: []} # want: captures: it never existed
  - apply: [../../../fixtures/karmada/preempting.yaml]
    expect:
      - {propagation: deployment/web, policy: urgent} # want: policy: .*feature gate PropagationPolicyPreemption, which is off
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-earlier-workload-takes-up-room
description: Its Pods are placed before the next request, though it is a policy that starts them.
topology: equal.yaml
steps:
  - apply:
      - ../../../fixtures/karmada/web-large.yaml
      - ../../../fixtures/karmada/to-east.yaml
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: worker}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: worker}]
          placement:
            clusterAffinity: {clusterNames: [east, west]}
            replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}
      - ../../../fixtures/karmada/worker.yaml
    expect:
      - {propagation: deployment/worker, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: room-that-appears-is-used
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/aggregated.yaml, ../../../fixtures/karmada/web-large.yaml]
  - scale: {deployment/web: 20}
    expect:
      - {propagation: deployment/web, message: not enough}
  - cluster: west
    addNodes: [{name: more, count: 4}]
  - expect:
      - {pods: deployment/web, running: 20}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-member-refuses-its-copy
topology: equal.yaml
steps:
  - cluster: east
    apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/deployments.apps: "0"}}}
  - cluster: west
    apply: [../../../fixtures/karmada/web.yaml]
  - apply: [../../../fixtures/karmada/to-everywhere.yaml, ../../../fixtures/karmada/web.yaml]
    expect:
      - {propagation: deployment/web, clusters: [south], message: "east: .*exceeded quota.*west: .*already exists"}
  - cluster: east
    delete: [resourcequota/none]
    expect:
      - {propagation: deployment/web, clusters: [east, south]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-override-that-cannot-apply
topology: equal.yaml
steps:
  - apply:
      - ../../../fixtures/karmada/duplicated.yaml
      - apiVersion: policy.karmada.io/v1alpha1
        kind: OverridePolicy
        metadata: {name: broken}
        spec:
          overrideRules:
            - targetCluster: {clusterNames: [west]}
              overriders: {plaintext: [{path: /spec/missing/field, operator: replace, value: 1}]}
      - ../../../fixtures/karmada/web.yaml
    expect:
      - {propagation: deployment/web, clusters: [east], message: /spec/missing/field}
  - delete: [overridepolicy/broken]
    expect:
      - {propagation: deployment/web, clusters: [east, west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-policy-waits-for-its-override
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/to-west.yaml]
  - patch: {propagationpolicy/web: {spec: {dependentOverrides: [mirror]}}}
  - apply: [../../../fixtures/karmada/web.yaml]
    expect:
      - {propagation: deployment/web, clusters: []}
  - apply: [../../../fixtures/karmada/override-image.yaml]
    expect:
      - {propagation: deployment/web, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-preserved-copy-outlives-its-template
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/with-dependencies.yaml, ../../../fixtures/karmada/web-with-config.yaml]
  - patch: {propagationpolicy/web: {spec: {preserveResourcesOnDeletion: true}}}
  - delete: [deployment/web]
    expect:
      - {propagation: deployment/web, replicas: {east: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-custom-kind-goes-where-its-definition-is
topology: equal.yaml
steps:
  - apply: [widgets.yaml]
    expect:
      - {propagation: widget/one, clusters: [west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: status-flows-back
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/duplicated.yaml, ../../../fixtures/karmada/web.yaml]
    expect:
      - {object: deployment/web, matches: {status: {readyReplicas: 4}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-bare-pod-travels
topology: equal.yaml
steps:
  - apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: pods}
        spec:
          resourceSelectors: [{apiVersion: v1, kind: Pod}]
          placement: {clusterAffinity: {clusterNames: [west]}}
      - ../../../fixtures/workloads/pod.yaml
    expect:
      - {propagation: pod/solo, clusters: [west]}
      - {pods: pod/solo, cluster: west, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: nothing-is-assumed-in-a-member-that-the-control-plane-holds
topology: equal.yaml
assume: [namespaces, references, storageClass, readinessGates]
steps:
  - namespace: shop
    apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: east}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: StatefulSet}, {apiVersion: apps/v1, kind: Deployment, name: held}]
          placement: {clusterAffinity: {clusterNames: [east]}}
      - ../fixtures/needy.yaml
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: held}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: held}
        spec: &spec
          selector: {matchLabels: {app: held}}
          template: {metadata: {labels: {app: held}}, spec: {serviceAccountName: held, containers: [{name: main, image: "pause:3"}]}}
      - {apiVersion: apps/v1, kind: Deployment, metadata: {name: nowhere}, spec: *spec}
    expect:
      - {pods: statefulset/needy, running: 2}
      - {pods: deployment/held, running: 0, refused: serviceaccount "held" not found}
      - {pods: all} # want: refused: shop/deployment/held # want: running: shop/deployment/held: 0 # want: pods: shop/deployment/nowhere .*did not deliver
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-rebalancer-is-later-than-the-step-before
topology: equal.yaml
steps:
  - taint: {cluster/east: "busy:NoSchedule"}
  - apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: halves}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
          placement:
            clusterAffinity: {clusterNames: [east, west]}
            replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}
      - ../../../fixtures/karmada/web.yaml
  - taint: {cluster/east: busy-}
    expect:
      - {propagation: deployment/web, clusters: [west]}
  - apply:
      - apiVersion: apps.karmada.io/v1alpha1
        kind: WorkloadRebalancer
        metadata: {name: web}
        spec: {workloads: [{apiVersion: apps/v1, kind: Deployment, name: web, namespace: default}]}
    expect:
      - {propagation: deployment/web, clusters: [east, west]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: only-the-preferred-version-is-selected
topology: equal.yaml
steps:
  - apply:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: dials.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Dial, plural: dials}
          versions:
            - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
            - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
      - {apiVersion: example.com/v1beta1, kind: Dial, metadata: {name: old}}
      - {apiVersion: example.com/v1beta1, kind: Dial, metadata: {name: new}}
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: dials}
        spec:
          resourceSelectors: [{apiVersion: example.com/v1beta1, kind: Dial, name: old}, {apiVersion: example.com/v1, kind: Dial, name: new}]
          placement: {}
    expect:
      - {captures: propagationpolicy/dials, objects: [dial/new]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-estimator-counts-only-nodes-that-fit
description: By their summaries both members have room for eight.
topology:
  karmada: {schedulerEstimator: true, flags: {controllers: deploymentReplicasSyncer}}
  members:
    - {name: east, nodes: [{name: node, count: 4, capacity: {cpu: 2}}]}
    - {name: west, nodes: [{name: node, count: 2, labels: {disk: ssd}}]}
steps:
  - apply:
      - apiVersion: policy.karmada.io/v1alpha1
        kind: PropagationPolicy
        metadata: {name: web}
        spec:
          resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
          placement:
            replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, weightPreference: {dynamicWeight: AvailableReplicas}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 4
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {nodeSelector: {disk: ssd}, containers: [{name: app, image: "app:1", resources: {requests: {cpu: 1}}}]}
    expect:
      - {propagation: deployment/web, replicas: {west: 4}}
