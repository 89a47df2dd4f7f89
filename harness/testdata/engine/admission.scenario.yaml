apiVersion: landfall.test/v1
kind: Scenario
name: what-a-workload-needs-may-come-later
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
              serviceAccountName: web
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          serviceName: db
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              priorityClassName: high
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              runtimeClassName: sandbox
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: crunch}
        spec:
          template:
            metadata: {labels: {app: crunch}}
            spec:
              restartPolicy: Never
              serviceAccountName: web
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {pods: deployment/web, running: 0, refused: serviceaccount "web" not found}
      - {pods: statefulset/db, running: 0, refused: no PriorityClass}
      - {pods: daemonset/agent, running: 0, refused: RuntimeClass}
      - {pods: job/crunch, running: 0, refused: serviceaccount}
      - {pods: deployment/web, running: 0} # want: refused: its Pods are refused.*serviceaccount
      - {pods: deployment/web, running: 0, refused: quota} # want: refused: .*serviceaccount
  - apply:
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
      - ../fixtures/high.yaml
      - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: runc, scheduling: {nodeSelector: {disk: ssd}}}
    expect:
      - {pods: deployment/web, running: 1}
      - {pods: statefulset/db, running: 1}
      - {pods: job/crunch, running: 1}
      - {pods: daemonset/agent, running: 1, pending: 1, because: nodeAffinity}
---
apiVersion: landfall.test/v1
kind: Scenario
name: or-later-in-the-same-apply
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
              serviceAccountName: web
              priorityClassName: high
              containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
      - ../fixtures/high.yaml
      - apiVersion: v1
        kind: Pod
        metadata: {name: solo}
        spec:
          serviceAccountName: web
          priorityClassName: high
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
    expect:
      - {pods: deployment/web, running: 2}
      - {object: pod/solo, matches: {spec: {priority: 1000}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-quota-refuses-until-it-is-lifted
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/quota.yaml, ../fixtures/pod.yaml, ../fixtures/web.yaml]
    expect: [{pods: deployment/web, running: 0, refused: exceeded quota}]
  - delete: pod/solo
    expect: [{pods: deployment/web, running: 1, refused: exceeded quota, rollout: stuck}]
  - apply: ../fixtures/pod.yaml
    expect: [{admission: pod/solo, verdict: denied, policy: small}]
  - patch: {quota/small: {spec: {hard: {pods: "2"}}}}
    expect: [{pods: deployment/web, running: 2, rollout: complete}]
  - restart: deployment/web
    expect: [{pods: deployment/web, running: 2, refused: exceeded quota, rollout: stuck}]
  - delete: quota/small
    expect: [{pods: deployment/web, running: 2, evicted: 2, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-quota-counts-other-kinds
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/replicasets.apps: "0", configmaps: "0"}}}
      - ../fixtures/web.yaml
      - ../fixtures/settings.yaml
    expect:
      - {pods: deployment/web, running: 0, refused: exceeded quota}
      - {admission: cm/settings, verdict: denied}
  - delete: quota/few
    expect: [{pods: deployment/web, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-limit-range-defaults-and-denies
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/pod.yaml
      - apiVersion: v1
        kind: LimitRange
        metadata: {name: limits}
        spec: {limits: [{type: Container, max: {cpu: 3}}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: big}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3500m}}}]
      - ../fixtures/web.yaml
    expect:
      - {admission: pod/big, verdict: invalid, message: less than or equal to cpu limit}
      - {pods: deployment/web, perNode: {a: 1, b: 1}}
  - scale: {deployment/web: 3}
    expect: [{pods: deployment/web, running: 2, because: resources}]
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: greedy}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {limits: {cpu: 4}}}]
    expect: [{admission: pod/greedy, verdict: denied, policy: LimitRange}]
  - delete: limitrange/limits
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: big}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 3500m}}}]
    expect: [{pods: pod/big, running: 0, because: resources}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: pod-security-follows-the-namespace-label
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/shop.yaml
  - label: {namespace/shop: pod-security.kubernetes.io/enforce=restricted}
  - apply: [../fixtures/pod.yaml, ../fixtures/web.yaml]
    namespace: shop
    expect:
      - {admission: pod/solo, verdict: denied, policy: PodSecurity, rule: restricted}
      - {admission: deployment/web, verdict: admitted, warning: would violate}
      - {pods: deployment/web, running: 0, refused: violates PodSecurity}
  - label: {namespace/shop: pod-security.kubernetes.io/enforce-}
    expect: [{pods: shop/deployment/web, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-quota-on-claims-stops-a-statefulset
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: disks}, spec: {hard: {persistentvolumeclaims: "1"}}}
      - ../fixtures/claims.yaml
    expect: [{pods: statefulset/db, running: 1, refused: exceeded quota}]
  - delete: quota/disks
    expect: [{pods: statefulset/db, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-quota-is-freed-by-a-lost-node
topology: ../fixtures/nodes.yaml
steps:
  - apply: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: two}, spec: {hard: {pods: "2"}}}, ../fixtures/web.yaml]
  - removeNodes: a
    expect: [{pods: deployment/web, perNode: {b: 2}}]
  - drain: b
    expect: [{pods: deployment/web, running: 0, pending: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-default-service-account-comes-back
topology: ../fixtures/nodes.yaml
steps:
  - delete: serviceaccount/default
  - apply: ../fixtures/pod.yaml
    expect: [{pods: pod/solo}]
  - delete: namespace/default
    expect: [{admission: namespace/default, verdict: invalid}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-mutating-policy-steers-pods
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicy
        metadata: {name: ssd}
        spec:
          reinvocationPolicy: Never
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
          mutations:
            - patchType: JSONPatch
              jsonPatch: {expression: '[JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"disk": "ssd"}}]'}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: ssd}, spec: {policyName: ssd}}
      - ../fixtures/web.yaml
    expect: [{pods: deployment/web, running: 2, eligible: [a]}]
