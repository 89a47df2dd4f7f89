apiVersion: landfall.test/v1
kind: Scenario
name: a-chart-is-installed-upgraded-and-deleted
topology: {nodes: [{name: a}], assume: [namespaces]}
steps:
  - apply: [../fixtures/widgets.yaml]
  # The hook takes the whole node, and gives it back.
  - apply: ../charts/shop
    namespace: store
    expect:
      - {pods: deployment/shop, running: 2}
      - {pods: job/migrate, running: 0}
      - {pods: all, evicted: 0}
      - {pods: job/farewell} # want: pods: .*does not exist
      - {pods: job/probe} # want: pods: .*does not exist
      - {object: cart/first, matches: {metadata: {labels: {app.kubernetes.io/managed-by: Helm}}}}
      - {object: configmap/seen, matches: {data: {namespace: store, revision: "1", budgets: true false, widgets: "true"}}}
  # The password is looked up and kept, so no Pod restarts.
  - apply: {chart: ../charts/shop, values: [{replicas: 9, cache: false}, {replicas: 3, migration: {cpu: 1, policy: hook-succeeded}}]}
    namespace: store
    expect:
      - {pods: deployment/shop, running: 3, evicted: 0}
      - {object: configmap/cache, absent: true}
      - {object: job/migrate, absent: true}
      - {object: configmap/seen, matches: {data: {revision: "2"}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-deleted-chart-is-installed-afresh
topology: {nodes: [{name: a}]}
steps:
  - apply: ../charts/shop
  - delete: ../charts/shop
    expect:
      - {object: deployment/shop, absent: true}
      - {object: crd/carts.example.com, matches: {spec: {group: example.com}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-stuck-hook-holds-back-the-release
topology: {nodes: [{name: a}]}
steps:
  - apply: {chart: ../charts/shop, release: mall, values: {migration: {cpu: 5, policy: hook-succeeded}}}
    expect:
      - {pods: job/migrate, running: 0, because: resources}
      - {pods: deployment/mall} # want: pods: .*does not exist
---
apiVersion: landfall.test/v1
kind: Scenario
name: hooks-in-rendered-output-finish
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: hook, annotations: {helm.sh/hook: post-install}}
        spec: {restartPolicy: Never, containers: [{name: main, image: "pause:3", resources: {requests: {cpu: 4}}}]}
      - {apiVersion: v1, kind: Pod, metadata: {name: big}, spec: {containers: [{name: main, image: "pause:3", resources: {requests: {cpu: 4}}}]}}
    expect:
      - {pods: pod/hook, running: 0}
      - {pods: pod/big, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-hook-whose-pods-never-finish-is-deleted-too
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: puller, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
        spec:
          selector: {matchLabels: {app: puller}}
          template: {metadata: {labels: {app: puller}}, spec: {containers: [{name: main, image: pause}]}}
    expect: [{object: daemonset/puller, absent: true}]
