apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
results:
  - {policy: denying, isValidatingPolicy: true, resources: [owned], result: pass}
  - {policy: denying, isValidatingPolicy: true, resources: [other], result: fail}
  - {policy: denying, isValidatingPolicy: true, resources: [stray], result: error}
  - {policy: denying, isValidatingPolicy: true, resources: [trial, safe], result: skip}
  - {policy: auditing, isValidatingPolicy: true, resources: [safe], result: pass}
  - {policy: auditing, isValidatingPolicy: true, resources: [open], result: fail}
