apiVersion: landfall.test/v1
kind: Scenario
name: statefulset-rolls-in-place
description: >-
  A StatefulSet stops each Pod before it replaces it, so anti-affinity cannot deadlock it.
labels: {area: scheduling, topic: workloads}
topology: topologies/five-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/statefulset.yaml
  - restart: statefulset/db
    expect:
      - {pods: statefulset/db, rollout: complete, running: 3, evicted: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: statefulset-stops-at-the-first-pending-pod
description: >-
  Pods start in order, so of five replicas only the third is Pending. The last two are never made.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/statefulset.yaml
  - scale: {statefulset/db: 5}
    expect:
      - {pods: statefulset/db, running: 2, pending: 1, because: podAntiAffinity, rollout: stuck}
---
apiVersion: landfall.test/v1
kind: Scenario
name: daemonset-follows-the-nodes
description: A new node gets a Pod, and a drain leaves it there.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/daemonset.yaml
  - addNodes: [{name: extra}]
  - drain: extra
    expect:
      - {pods: daemonset/agent, evicted: 0, perNode: {worker-1: 1, worker-2: 1, extra: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: daemonset-skips-tainted-nodes
description: >-
  No Pod is made for a node whose taint it does not tolerate, so none is Pending to warn of the gap.
labels: {area: scheduling, topic: workloads}
topology: topologies/tainted.yaml
steps:
  - apply: ../../fixtures/workloads/daemonset.yaml
    expect:
      - {pods: daemonset/agent, pending: 0, perNode: {open: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: job-runs-its-parallelism
description: The containers never finish, so a Job shows where its first Pods run.
labels: {area: scheduling, topic: workloads}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/workloads/job.yaml
    expect:
      - {pods: job/crunch, running: 2, eligible: disk=hdd}
---
apiVersion: landfall.test/v1
kind: Scenario
name: job-waits-for-its-nodes
description: Its Pods wait like any others.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/job.yaml
    expect:
      - {pods: job/crunch, running: 0, pending: 2, because: nodeAffinity}
---
apiVersion: landfall.test/v1
kind: Scenario
name: host-port-allows-one-pod-a-node
description: A hostPort is an anti-affinity that nobody wrote.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/host-port.yaml
    expect:
      - {pods: deployment/edge, perNode: {worker-1: 1, worker-2: 1}}
  - scale: {deployment/edge: 3}
    expect:
      - {pods: deployment/edge, running: 2, pending: 1, because: ports}
---
apiVersion: landfall.test/v1
kind: Scenario
name: scheduling-gate-holds-a-pod
description: The scheduler leaves a gated Pod alone until its last gate is removed.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/workloads/gated-pod.yaml
    expect:
      - {pods: pod/held, running: 0, because: gated}
  - patch: {pod/held: {spec: {schedulingGates: null}}}
    expect:
      - {pods: pod/held, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: extended-resources-run-out
description: >-
  A request for a device needs no node rule. Only nodes that have one to spare are eligible.
labels: {area: scheduling, topic: workloads}
topology:
  nodes:
    - {name: cpu}
    - {name: gpu, capacity: {example.com/gpu: 2}}
steps:
  - apply: ../../fixtures/workloads/gpu.yaml
    expect:
      - {pods: deployment/train, running: 2, eligible: [gpu]}
  - scale: {deployment/train: 3}
    expect:
      - {pods: deployment/train, running: 2, pending: 1, because: resources, message: example.com/gpu}
---
apiVersion: landfall.test/v1
kind: Scenario
name: quota-refuses-pods-before-the-scheduler
description: >-
  Past a quota nothing is Pending. The controller cannot create the Pod, and a bare one is denied.
labels: {area: scheduling, topic: workloads}
topology: topologies/two-nodes.yaml
steps:
  - apply: [../../fixtures/workloads/quota.yaml, ../../fixtures/workloads/web.yaml]
    expect:
      - {pods: deployment/web, running: 3}
  - scale: {deployment/web: 4}
    expect:
      - {pods: deployment/web, running: 3, pending: 0, refused: exceeded quota}
  - apply: ../../fixtures/workloads/pod.yaml
    expect:
      - {admission: pod/solo, verdict: denied, message: exceeded quota}
