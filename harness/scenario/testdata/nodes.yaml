apiVersion: landfall.test/v1
kind: Topology
kyverno:
kubernetes:
  version: 1.30
  featureGates: {SomeGate: true}
  schedulerConfig: scheduler.yaml
nodes:
  - name: fast
    count: 2
    labels: {disk: ssd, gpu: true, generation: 1.10}
    taints: ["dedicated=db:NoSchedule"]
    capacity: {cpu: 0.5, pods: 10}
  - {name: slow, labels: {disk: hdd}}
