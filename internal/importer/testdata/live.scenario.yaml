# A cluster to import. Everything that must not be copied says PRIVATE or private.
apiVersion: landfall.test/v1
kind: Scenario
name: live
topology:
  nodes:
    - {name: a, count: 3, labels: {topology.kubernetes.io/zone: a, disk: ssd}}
    - {name: ip-10-0-0-7, labels: {topology.kubernetes.io/zone: b}}
    - {name: ip-10-0-0-9, labels: {topology.kubernetes.io/zone: b}}
    - {name: ip-10-0-0-5, labels: {topology.kubernetes.io/zone: b}}
    - {name: gpu, taints: ["gpu=yes:NoSchedule"], capacity: {example.com/gpu: "1"}}
    - {name: retired}
assume: [references]
steps:
  - cordon: node/retired
  - apply: live.yaml
  - label: {namespace/shop: pod-security.kubernetes.io/enforce=restricted}
    expect:
      - {pods: shop/deployment/web, running: 3, pending: 1}
