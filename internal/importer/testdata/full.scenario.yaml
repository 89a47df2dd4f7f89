# The nodes came one by one. Scheduled afresh, the small Pods would spread and leave no room for a big one.
apiVersion: landfall.test/v1
kind: Scenario
name: full
topology:
  nodes: [{name: a, labels: {id: a}, capacity: {cpu: "4"}}]
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: small}
        spec:
          replicas: 4
          selector: {matchLabels: {app: small}}
          template:
            metadata: {labels: {app: small}}
            spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}
  - addNodes: [{name: b, labels: {id: b}, capacity: {cpu: "4"}}, {name: c, labels: {id: c}, capacity: {cpu: "4"}}]
  - apply:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: big}
        spec:
          replicas: 2
          selector: {matchLabels: {app: big}}
          template:
            metadata: {labels: {app: big}}
            spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 4}}}]}
  - addNodes: [{name: d, labels: {id: d}, capacity: {cpu: "4"}}]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: late}
        spec:
          replicas: 2
          selector: {matchLabels: {app: late}}
          template:
            metadata: {labels: {app: late}}
            spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]}
  - cordon: node/d
    expect: [{pods: deployment/late, running: 1, pending: 1}]
