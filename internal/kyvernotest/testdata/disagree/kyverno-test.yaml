apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
values:
  namespaceSelector: [{name: locked, labels: {pod-security.kubernetes.io/enforce: restricted}}]
results:
  - {policy: explicit, rule: pull, resources: [web], result: fail} # fails: result: pass .*fills in.*imagePullPolicy: "IfNotPresent"
  - {policy: explicit, rule: pull, resources: [system], result: fail} # fails: result: no result .*resource filter .*kube-system
  - {policy: explicit, rule: pull, resources: [restless], result: skip} # fails: result: an invalid resource .*restartPolicy
  - {policy: explicit, rule: pull, resources: [old], result: fail} # fails: result: an invalid resource .*batch/v1beta1
  - {policy: explicit, rule: pull, resources: [guarded], result: skip} # fails: result: no result .*denied before.*PodSecurity
  - {policy: explicit, rule: pull, resources: [settings], result: pass} # fails: result: no result .the policy does not apply
  - {policy: explicit, rule: autogen-pull, resources: [web], result: pass} # fails: result: no result .*results from pull
  - {policy: explicit, rule: push, resources: [web], result: skip} # fails: rule: no such rule
  - {policy: explicit, rule: pull, resources: [wbe], result: skip} # fails: resources: no such resource
  - {policy: implicit, rule: pull, resources: [web], result: skip} # fails: policy: no such policy
  - {policy: misspelt, rule: pull, resources: [web], result: skip} # fails: result: the cluster refuses clusterpolicy/misspelt .*patern
