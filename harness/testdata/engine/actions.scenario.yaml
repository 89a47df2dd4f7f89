apiVersion: landfall.test/v1
kind: Scenario
name: labels-and-patches-reach-any-object
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/web.yaml, ../fixtures/settings.yaml]
  - label: {cm/settings: "tier=gold team=a", deployment/web: tier=gold}
  - label: {cm/settings: team-}
    expect:
      - {object: cm/settings, matches: {metadata: {labels: {tier: gold, team: null}}}}
      - {pods: deployment/web, running: 2, evicted: 0}
  - patch:
      deployment/web: {spec: {template: {spec: {containers: [{name: main, env: [{name: A, value: b}]}]}}}}
    expect:
      - {pods: deployment/web, running: 2, evicted: 2, rollout: complete}
      - object: deployment/web
        matches: {spec: {template: {spec: {containers: [{image: "registry.k8s.io/pause:3.10", env: [{name: A}]}]}}}}
  - patch: {deployment/web: {spec: {selector: {matchLabels: {app: other}}}}}
    expect: [{admission: deployment/web, verdict: invalid, message: immutable}]
  - scale: {deployment/web: 0}
    expect: [{pods: deployment/web, running: 0, evicted: 2, rollout: complete}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: applying-again-removes-a-field
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/on-ssd.yaml, ../fixtures/settings.yaml]
  - label: {cm/settings: kept=yes}
  - apply: [../fixtures/web.yaml, {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}]
    expect:
      - {pods: deployment/web, running: 2, eligible: [a, b]}
      - {object: cm/settings, matches: {metadata: {labels: {kept: "yes"}}, data: {level: null}}}
  - apply: ../fixtures/web.yaml
    expect: [{pods: deployment/web, running: 2, evicted: 0}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: custom-resources-come-with-their-definition
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/widgets.yaml
      - ../fixtures/widget.yaml
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: huge}, spec: {size: 11}}
    expect:
      - {object: wg/first, matches: {spec: {color: red}}}
      - {admission: widget/huge, verdict: invalid, message: less than or equal to 10}
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: first}, spec: {size: 2}}
  - scale: {widgets.example.com/first: 4}
    expect: [{object: widget/first, matches: {spec: {size: 4, note: null}}}]
  - delete: ../fixtures/widgets.yaml
    expect: [{object: widget/first, absent: true}]
  - apply: ../fixtures/widget.yaml
    expect: [{admission: widget/first, verdict: invalid}]
  - apply: [../fixtures/widgets.yaml, ../fixtures/widget.yaml]
    expect: [{object: widget/first, matches: {spec: {size: 1}}}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-step-is-sent-as-its-user
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/only-alice.yaml
  - apply: ../fixtures/settings.yaml
    as: bob
    expect: [{admission: cm/settings, verdict: denied, message: bob may not}]
  - apply: ../fixtures/settings.yaml
    as: alice
  - label: {cm/settings: seen=yes}
    as: {user: bob, groups: [ops]}
  - delete: cm/settings
    as: system:serviceaccount:default:robot
    expect: [{admission: cm/settings, verdict: denied, message: robot may not}]
  - delete: validatingadmissionpolicybinding/everywhere
  - delete: cm/settings
    as: bob
    expect: [{object: cm/settings, absent: true}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: deleting-a-namespace-empties-it
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/shop.yaml, ../fixtures/web.yaml, ../fixtures/db.yaml, ../fixtures/widgets.yaml, ../fixtures/widget.yaml]
    namespace: shop
  - delete: namespace/shop
    expect:
      - {object: namespace/shop, absent: true}
      - {object: shop/pod/db-0, absent: true}
      - {object: shop/widget/first, absent: true}
  - apply: [../fixtures/shop.yaml, ../fixtures/web.yaml]
    namespace: shop
    expect: [{pods: deployment/web, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: deleting-an-owner-collects-its-pods
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/web.yaml, ../fixtures/db.yaml, ../fixtures/job.yaml, ../fixtures/agent.yaml]
  - delete: [../fixtures/web.yaml, statefulset/db, job/crunch, daemonset/agent]
    expect:
      - {pods: {selector: app}, running: 0, evicted: 9}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-deleted-pod-is-replaced
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/db.yaml
  - delete: pod/db-1
    expect: [{pods: statefulset/db, running: 3, evicted: 1}]
  - label: {pod/db-0: note=x}
    expect: [{pods: statefulset/db, running: 3, evicted: 0}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-finalizer-holds-an-object
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - ../fixtures/shop.yaml
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: shop, finalizers: [example.com/hold]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: held, finalizers: [example.com/hold]}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
  - delete: [namespace/shop, pod/held]
    expect:
      - {object: namespace/shop, matches: {status: {phase: Terminating}}}
      - {pods: pod/held, running: 0, evicted: 1}
  - patch: {shop/cm/held: {metadata: {finalizers: null}}, pod/held: {metadata: {finalizers: null}}}
    expect:
      - {object: pod/held, absent: true}
      - {object: namespace/shop, absent: true}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-cluster-with-no-nodes
topology: {nodes: []}
steps:
  - apply: [../fixtures/web.yaml, ../fixtures/agent.yaml]
    expect:
      - {pods: deployment/web, running: 0, pending: 2, message: no nodes available}
      - {pods: daemonset/agent, running: 0}
  - addNodes: [{name: first}]
    expect:
      - {pods: deployment/web, perNode: {first: 2}}
  - removeNodes: first
    expect:
      - {pods: deployment/web, running: 0, pending: 2, evicted: 2}
      - {pods: daemonset/agent, running: 0, evicted: 1}
  - addNodes: [{name: first, taints: ["new:NoSchedule"]}]
    expect:
      - {pods: deployment/web, running: 0, because: {taint: [first]}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-node-can-be-a-fixture
topology: ../fixtures/nodes.yaml
steps:
  - cordon: a
  - cordon: b
  - apply:
      - ../fixtures/pod.yaml
      - apiVersion: v1
        kind: Node
        metadata: {name: c, labels: {kubernetes.io/hostname: c}}
        status: {capacity: {cpu: "2", memory: 4Gi, pods: "10"}}
    expect: [{pods: pod/solo, nodes: [c]}]
  - delete: node/c
    expect: [{pods: pod/solo, running: 0, evicted: 1}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-exported-application-runs-as-it-is
topology: ../fixtures/nodes.yaml
assume: [references]
steps:
  - apply: ../fixtures/exported.yaml
    expect:
      - {pods: deployment/api, running: 5, rollout: complete}
      - {pods: cronjob/tidy, running: 0}
  - apply: ../fixtures/exported.yaml
  - drain: a
    expect: [{pods: deployment/api, perNode: {b: 5}}]
  - delete: ../fixtures/exported.yaml
    expect: [{object: service/api, absent: true}]
