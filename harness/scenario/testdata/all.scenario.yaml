# Every action and every field of an expectation is written at least once in this file.
apiVersion: landfall.test/v1
kind: Scenario
name: single
description: One cluster.
labels: {area: format}
topology: nodes.yaml
steps:
  - name: start
    namespace: shop
    as: {user: ann, groups: [dev]}
    apply:
      - web.yaml
      - {apiVersion: v1, kind: Node, metadata: {name: own, labels: {pool: own}}}
    expect:
      - pods: shop/deploy/web
        running: {min: 1, max: 2}
        pending: 1
        because: {taint: disk=ssd, resources: [slow]}
        message: untolerated
        nodes: disk in (ssd,hdd)
        notNodes: [own, spare-2]
        eligible: []
        perNode: {slow: 1}
        where: [{nodes: pool=own, count: {max: 0}}]
        spread: {by: rack, maxPerDomain: 1, maxSkew: 0, domains: 1}
        with: {pods: {selector: {app: cache}}, by: disk}
        apartFrom: {pods: {selector: app=batch, namespace: jobs}, by: tier}
        evicted: 0
        rollout: stuck
        refused: quota
      - {admission: deploy/web, verdict: denied, policy: p, rule: r, message: m, warning: w}
      - {object: deploy/web, matches: {spec: {replicas: 2}}}
      - {object: deploy/old, absent: true}
      - {report: deploy/web, policy: p, rule: r, result: fail}
  - scale: {deploy/z: 0, deploy/a: 6}
    as: bob
  - patch: {node/slow: {metadata: {labels: {tier: low}}}}
  - label: {node/slow: rack=1 disk-, no/fast-1: [rack=2]}
  - taint: {node/slow: ["a=b:NoExecute", "c-", "d=e:NoSchedule-"]}
  - restart: deploy/web
  - cordon: slow
  - uncordon: node/slow
  - drain: slow
    expect: [{drain: node/slow, blocked: true}]
  - addNodes: [{name: spare, count: 2}]
  - removeNodes: [spare-1]
  - wait: 1m30s
  - delete: [web.yaml, pod/bare]
    expect: [{pods: pod/bare, pending: 1, because: gated}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: fleet
topology:
  karmada: {version: "1.19", featureGates: {Failover: true}}
  members:
    - name: east
      labels: {env: prod}
      provider: cloud
      region: us
      zones: [us-1]
      taints: ["new:NoSchedule"]
      nodes: &nodes [{name: node, count: 2}]
      kyverno: {version: "1.19", config: {excludeGroups: ""}}
    - {name: west, nodes: *nodes}
steps:
  - apply:
      - web.yaml
      - {apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: carried}}
    expect:
      - propagation: deploy/web
        clusters: []
        notClusters: [west]
        spread: {by: region, domains: 1}
        replicas: {east: {min: 1}}
        policy: propagationpolicy/web
        message: affinity
      - {captures: pp/web, objects: [deploy/web]}
      - {pods: deploy/web, cluster: west, nodes: [node-1]}
      - {pods: deploy/web, notNodes: [node-2]}
  - {cordon: node-1, cluster: east}
  - taint: {cluster/east: new-}
  - disconnect: east
  - reconnect: east
