apiVersion: landfall.test/v1
kind: Scenario
name: litter
topology: fixtures/nodes.yaml
steps:
  - name: nothing of the steps below is left
    apply: [fixtures/web.yaml, fixtures/pod.yaml, fixtures/settings.yaml, fixtures/widget.yaml]
    expect:
      - {pods: deployment/web, running: 2, evicted: 0, eligible: [a, b]}
      - {admission: widget/first, verdict: invalid}
      - {object: pod/solo, matches: {spec: {priority: 0, containers: [{resources: {requests: null}}]}}}
  - apply: [fixtures/widgets.yaml, fixtures/shop.yaml, fixtures/claims.yaml, fixtures/job.yaml, fixtures/exported.yaml]
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: fixed}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: held, namespace: shop, finalizers: [example.com/hold]}}
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 7, globalDefault: true}
      - {apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: litter, namespace: kube-system}}
      - {apiVersion: v1, kind: Event, metadata: {name: litter}, involvedObject: {kind: Pod, namespace: default, name: solo}}
      - fixtures/budget.yaml
      - fixtures/quota.yaml
      - fixtures/only-alice.yaml
  - delete: [namespace/shop, priorityclass/system-node-critical]
    expect:
      - {admission: priorityclass/system-node-critical, verdict: invalid}
  - label: {namespace/default: pod-security.kubernetes.io/enforce=restricted, node/a: disk- rack=7}
  - patch: {serviceaccount/default: {imagePullSecrets: [{name: registry}]}}
  - taint: {node/a: "x:NoExecute"}
  - cordon: a
  - addNodes: [{name: c}]
  - removeNodes: b
