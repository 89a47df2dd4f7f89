apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
results:
  - {policy: sidecar, rule: add, resources: [web], patchedResources: patched.yaml, result: pass}
  - {policy: sidecar, rule: add, resources: [settings], result: skip}
  - {policy: sidecar, rule: break, resources: [broken], result: error}
  - {policy: label, resources: [settings], patchedResources: patched.yaml, result: pass}
  - {policy: label, resources: [settings], patchedResources: wrong.yaml, result: pass} # fails: patchedResources metadata.labels.team: "a"
  - {policy: label, resources: [settings], patchedResources: resources.yaml, result: pass} # fails: patchedResources metadata.labels.team: "a"
  - {policy: sidecar, rule: add, resources: [web], patchedResources: wrong.yaml, result: pass} # fails: patchedResources: pod/web .the file has no object
  - {policy: sidecar, rule: stamp, resources: [token], patchedResources: wrong.yaml, result: pass} # fails: patchedResources data.stamp: .hidden
