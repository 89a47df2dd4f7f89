apiVersion: landfall.test/v1
kind: Scenario
name: no-toleration-keeps-off-tainted-nodes
description: >-
  Only the open node will do, and without it `because` says what rules out each of the rest.
labels: {area: scheduling, topic: taints}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/workloads/web.yaml
    expect:
      - {pods: deployment/web, running: 3, eligible: [open]}
  - drain: open
    expect:
      - pods: deployment/web
        running: 0
        pending: 3
        because: {cordoned: [open], taint: [db, db-strict, ci, gpu]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-equal
description: >-
  Key, value and effect must all match. A toleration allows a node and does not ask for it, so open
  stays eligible.
labels: {area: scheduling, topic: taints}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/taints/equal.yaml
    expect:
      - {pods: deployment/db, eligible: [open, db]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-exists
description: Exists takes any value of the key, but no other key or effect.
labels: {area: scheduling, topic: taints}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/taints/exists.yaml
    expect:
      - {pods: deployment/monitor, eligible: [open, db, ci]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-with-empty-key
description: With no key, Exists takes every taint of its effect. NoExecute still keeps the Pod off.
labels: {area: scheduling, topic: taints}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/taints/empty-key.yaml
    expect:
      - {pods: deployment/debug, eligible: [open, db, ci, gpu]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-with-empty-effect
description: With no effect it takes every effect, but still only its own key and value.
labels: {area: scheduling, topic: taints}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/taints/empty-effect.yaml
    expect:
      - {pods: deployment/db, eligible: [open, db, db-strict]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: no-schedule-spares-running-pods
description: Adding the taint evicts nothing and stops new Pods. Removing it lets them in.
labels: {area: scheduling, topic: taints}
topology:
  nodes: [{name: only}]
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - taint: {node/only: "repair:NoSchedule"}
    expect:
      - {pods: deployment/web, running: 3, evicted: 0}
  - scale: {deployment/web: 4}
    expect:
      - {pods: deployment/web, running: 3, pending: 1, because: taint}
  - taint: {node/only: repair-}
    expect:
      - {pods: deployment/web, running: 4}
---
apiVersion: landfall.test/v1
kind: Scenario
name: prefer-no-schedule-is-a-last-resort
description: The node is eligible all along, and is used only when there is no other.
labels: {area: scheduling, topic: taints}
topology:
  nodes:
    - {name: regular}
    - {name: spot, taints: ["spot:PreferNoSchedule"]}
steps:
  - apply: ../../fixtures/workloads/web.yaml
    expect:
      - {pods: deployment/web, eligible: [regular, spot], perNode: {regular: 3}}
  - drain: regular
    expect:
      - {pods: deployment/web, perNode: {spot: 3}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: tolerated-prefer-no-schedule-costs-nothing
description: For a Pod that tolerates the taint, it is a node like any other.
labels: {area: scheduling, topic: taints}
topology:
  nodes:
    - {name: regular}
    - {name: spot, taints: ["spot:PreferNoSchedule"]}
steps:
  - apply: ../../fixtures/taints/spot.yaml
    expect:
      - {pods: deployment/batch, perNode: {regular: 1, spot: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: no-execute-evicts-all-but-the-tolerant
description: Both workloads start on worker-1. The taint moves the one that does not tolerate it.
labels: {area: scheduling, topic: taints}
topology: topologies/two-nodes.yaml
steps:
  - cordon: worker-2
  - apply: [../../fixtures/workloads/web.yaml, ../../fixtures/taints/stays-through-repair.yaml]
  - uncordon: worker-2
  - taint: {node/worker-1: "repair:NoExecute"}
    expect:
      - {pods: deployment/web, evicted: 3, perNode: {worker-2: 3}}
      - {pods: deployment/steady, evicted: 0, perNode: {worker-1: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-seconds-run-out
description: >-
  The timers are real. The Pod with a second has moved after two, and the one with an hour has not.
  A replacement tolerates the taint afresh, so the node is cordoned to keep it from coming back.
labels: {area: scheduling, topic: taints}
topology: topologies/two-nodes.yaml
steps:
  - cordon: worker-2
  - apply: [../../fixtures/taints/leaves-after-a-second.yaml, ../../fixtures/taints/leaves-after-an-hour.yaml]
    expect:
      - {pods: deployment/hasty, nodes: [worker-1]}
  - uncordon: worker-2
  - cordon: worker-1
  - taint: {node/worker-1: "repair:NoExecute"}
  - wait: 2s
    expect:
      - {pods: deployment/hasty, nodes: [worker-2]}
      - {pods: deployment/patient, nodes: [worker-1]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: toleration-seconds-still-admit-a-pod
description: The scheduler ignores the time limit, so a Pod with one can start on a tainted node.
labels: {area: scheduling, topic: taints}
topology:
  nodes: [{name: failing, taints: ["repair:NoExecute"], capacity: {pods: 1}}]
steps:
  - apply: [../../fixtures/taints/leaves-after-an-hour.yaml, ../../fixtures/workloads/web.yaml]
    expect:
      - {pods: deployment/patient, running: 1}
      - {pods: deployment/web, running: 0, because: taint}
  - name: even a second gets past the taint, and only the lack of room stops it
    apply: [../../fixtures/taints/leaves-after-a-second.yaml]
    expect:
      - {pods: deployment/hasty, running: 0, because: resources}
