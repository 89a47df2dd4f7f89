apiVersion: landfall.test/v1
kind: Scenario
name: actions-take-node-sets
topology:
  nodes: [{name: old, count: 2, labels: {pool: old}}, {name: new, labels: {pool: new}}]
steps:
  - cordon: pool=new
  - apply: ../fixtures/web.yaml
    expect: [{pods: deployment/web, running: 2, nodes: pool=old}]
  - uncordon: [node/new]
  - label: {pool=old: leaving=yes}
  - drain: leaving=yes
    expect:
      - {pods: deployment/web, running: 2, evicted: 2, nodes: [new], available: 0}
      - {drain: pool=old, blocked: false}
      - {drain: old-2, blocked: true} # want: blocked: the drain completed
      - {drain: pool=new, blocked: false} # want: drain: this step drained old-1
      - {pods: deployment/web, available: {min: 1}} # want: available: 0 \(removed
  - taint: {"pool in (new)": "repair:NoExecute"}
    expect: [{pods: deployment/web, running: 0, pending: 2}]
  - removeNodes: pool=old
    expect: [{object: node/old-1, absent: true}, {object: node/old-2, absent: true}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-upgrade-waits-for-the-budget
topology:
  nodes: [{name: a, labels: {pool: web}, taints: ["soft:PreferNoSchedule"], capacity: {cpu: 2}}]
steps:
  - apply: ../fixtures/web.yaml
  - apply:
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  - replaceNodes: pool=web
    expect:
      - {pods: deployment/web, running: 2, evicted: 2, nodes: [a-new], available: 1}
      - {pods: {selector: app=web}, available: {min: 2}} # want: available: 1
      - {object: node/a, absent: true}
      - object: node/a-new
        matches:
          metadata: {labels: {pool: web, kubernetes.io/hostname: a-new}}
          spec: {taints: [{key: soft}]}
          status: {allocatable: {cpu: "2"}}
  - expect: [{pods: deployment/web, available: 2}]
  - drain: a # want: failed: node/a does not exist at this step
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-blocked-upgrade-goes-on-to-the-other-nodes
topology:
  nodes: [{name: a}, {name: b}]
steps:
  - cordon: b
  - apply: [../fixtures/web.yaml, ../fixtures/budget.yaml]
  - replaceNodes: [a, b]
    expect:
      - {drain: a, blocked: true}
      - {drain: b, blocked: false}
      - {pods: deployment/web, running: 2, nodes: [a], available: 2}
      - {object: node/b, absent: true}
  - replaceNodes: a # want: blocked: blocked by default/web
---
apiVersion: landfall.test/v1
kind: Scenario
name: available-sees-the-middle-of-a-rollout
topology:
  nodes: [{name: a}]
steps:
  - apply: ../fixtures/web.yaml
  - restart: deployment/web
    expect: [{pods: deployment/web, running: 2, available: 2}]
  - patch: {deployment/web: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}
  - restart: deployment/web
    expect:
      - {pods: all, running: 2, available: 1}
      - {pods: all, available: {min: 2}} # want: available: deployment/web: 1
