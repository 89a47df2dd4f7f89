apiVersion: landfall.test/v1
kind: Scenario
name: node-selector-picks-labelled-nodes
description: >-
  `eligible` names every node that the Pod could have had, so one replica tests the whole rule.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/selector.yaml
    expect:
      - pods: deployment/web
        nodes: disk=ssd
        eligible: [ssd-new, ssd-old]
---
apiVersion: landfall.test/v1
kind: Scenario
name: node-selector-waits-for-a-label
description: With no matching node the Pod is Pending, and it starts as soon as one gets the label.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/node-affinity/selector.yaml
    expect:
      - {pods: deployment/web, running: 0, pending: 1, because: nodeAffinity}
  - label: {node/worker-2: disk=ssd}
    expect:
      - {pods: deployment/web, perNode: {worker-2: 1}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: in-and-not-in
description: In needs the label. NotIn does not, so it also takes the node that has no disk label.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: [../../fixtures/node-affinity/in.yaml, ../../fixtures/node-affinity/not-in.yaml]
    expect:
      - {pods: deployment/on-disk, eligible: [ssd-new, ssd-old, hdd-new, hdd-old]}
      - {pods: deployment/off-hdd, eligible: [ssd-new, ssd-old, diskless]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exists-and-does-not-exist
description: These two look at the key alone, and divide the nodes between them.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: [../../fixtures/node-affinity/exists.yaml, ../../fixtures/node-affinity/does-not-exist.yaml]
    expect:
      - {pods: deployment/any-disk, eligible: [ssd-new, ssd-old, hdd-new, hdd-old]}
      - {pods: deployment/no-disk, eligible: [diskless]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: gt-and-lt-compare-integers
description: 9 is less than 10, though it sorts later as text. Both are strict, so neither takes 10.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: [../../fixtures/node-affinity/gt.yaml, ../../fixtures/node-affinity/lt.yaml]
    expect:
      - {pods: deployment/newer, eligible: [ssd-new, hdd-new]}
      - {pods: deployment/older, eligible: [ssd-old, hdd-old]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: positive-operators-need-the-label
description: On nodes without the label, In, Exists, Gt and Lt match nothing.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/two-nodes.yaml
steps:
  - apply:
      - ../../fixtures/node-affinity/in.yaml
      - ../../fixtures/node-affinity/exists.yaml
      - ../../fixtures/node-affinity/gt.yaml
      - ../../fixtures/node-affinity/lt.yaml
    expect:
      - {pods: deployment/on-disk, running: 0, because: nodeAffinity}
      - {pods: deployment/any-disk, running: 0, because: nodeAffinity}
      - {pods: deployment/newer, running: 0, because: nodeAffinity}
      - {pods: deployment/older, running: 0, because: nodeAffinity}
---
apiVersion: landfall.test/v1
kind: Scenario
name: negative-operators-can-rule-out-every-node
description: NotIn and DoesNotExist are requirements too, with no fallback.
labels: {area: scheduling, topic: node-affinity}
topology:
  nodes: [{name: hdd, count: 2, labels: {disk: hdd}}]
steps:
  - apply: [../../fixtures/node-affinity/not-in.yaml, ../../fixtures/node-affinity/does-not-exist.yaml]
    expect:
      - {pods: deployment/off-hdd, running: 0, because: nodeAffinity}
      - {pods: deployment/no-disk, running: 0, because: nodeAffinity}
---
apiVersion: landfall.test/v1
kind: Scenario
name: terms-are-or
description: A node needs to match only one of the nodeSelectorTerms.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/terms-or.yaml
    expect:
      - {pods: deployment/either, eligible: [ssd-new, ssd-old, hdd-new]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: expressions-are-and
description: The same two conditions within one term must both hold. One dash makes the difference.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/expressions-and.yaml
    expect:
      - {pods: deployment/both, eligible: [ssd-new]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: weights-add-up
description: >-
  With 80 for SSD and 20 for a new machine, the node that has both wins. All stay eligible.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/weighted.yaml
    expect:
      - pods: deployment/web
        nodes: [ssd-new]
        eligible: [ssd-new, ssd-old, hdd-new, hdd-old, diskless]
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-heavier-preference-wins
description: Without a node that has both, 80 beats 20, and then 20 beats nothing.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - cordon: ssd-new
  - apply: ../../fixtures/node-affinity/weighted.yaml
    expect:
      - {pods: deployment/web, nodes: [ssd-old]}
  - drain: ssd-old
    expect:
      - {pods: deployment/web, nodes: [hdd-new]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preference-chooses-within-the-requirement
description: The requirement filters, and the preference ranks what is left.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/required-and-preferred.yaml
    expect:
      - {pods: deployment/web, eligible: disk=ssd, nodes: [ssd-new]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: requirement-beats-preference
description: A weight of 100 does not get the Pod onto hdd-new, which the requirement rules out.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - cordon: ssd-new
  - apply: ../../fixtures/node-affinity/required-and-preferred.yaml
    expect:
      - {pods: deployment/web, eligible: [ssd-old]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preference-is-followed
description: >-
  `nodes` holds only if no other node tied for the top score, so this is not luck.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/mixed-hardware.yaml
steps:
  - apply: ../../fixtures/node-affinity/preferred.yaml
    expect:
      - {pods: deployment/web, nodes: disk=ssd}
---
apiVersion: landfall.test/v1
kind: Scenario
name: preference-falls-back
description: When no node is preferred, any will do.
labels: {area: scheduling, topic: node-affinity}
topology: topologies/two-nodes.yaml
steps:
  - apply: ../../fixtures/node-affinity/preferred.yaml
    expect:
      - {pods: deployment/web, running: 1, eligible: [worker-1, worker-2]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: removed-label-evicts-nothing
description: >-
  Node rules are ignored during execution. Only the next Pod finds that the label has gone.
labels: {area: scheduling, topic: node-affinity}
topology:
  nodes: [{name: fast, labels: {disk: ssd}}, {name: slow}]
steps:
  - apply: ../../fixtures/node-affinity/exists.yaml
  - label: {node/fast: disk-}
    expect:
      - {pods: deployment/any-disk, evicted: 0, perNode: {fast: 1}}
  - scale: {deployment/any-disk: 2}
    expect:
      - {pods: deployment/any-disk, running: 1, pending: 1, because: nodeAffinity}
