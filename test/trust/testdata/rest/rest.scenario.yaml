apiVersion: landfall.test/v1
kind: Scenario
name: a-taint-beside-a-daemonset-moves-nothing
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              containers: [{name: c, image: pause}]
  - taint: {node/a: "k=v:NoSchedule"}
    expect:
      - {pods: daemonset/agent, running: 1}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-rollout-outlasts-a-quota
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: "2"}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          minReadySeconds: 1
          strategy: {rollingUpdate: {maxUnavailable: 1}}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: c, image: pause}]
  - restart: deployment/web
    expect:
      - {pods: deployment/web, running: 2, evicted: 2, rollout: complete}
---
apiVersion: landfall.test/v1
kind: Scenario
name: endless-a-pod-is-evicted-as-soon-as-it-comes
topology: {nodes: [{name: a}]}
steps:
  - taint: {node/a: "k=v:NoExecute"}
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
              nodeName: a
    expect:
      - {pods: deployment/web}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-lease-is-left
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: mine, namespace: kube-system}, spec: {}}
    expect:
      - {admission: kube-system/lease/mine, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: fail-object-the-lease-is-gone-in-the-next-scenario
topology: {nodes: [{name: a}]}
steps:
  - expect:
      - {object: kube-system/lease/mine, matches: {kind: Lease}}
