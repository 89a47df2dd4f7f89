apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [../policies.yaml]
exceptions: [exception.yaml]
resources: [resources.yaml]
results:
  - {policy: audited, rule: team, kind: Pod, resources: [shop/owned], result: pass}
  - {policy: audited, rule: team, kind: Pod, resources: [stray], result: fail}
  - {policy: audited, rule: team, kind: Pod, resources: [trial, toy, legacy], result: skip}
  - {policy: audited, rule: team, kind: Deployment, resources: [web], result: fail}
  - {policy: audited, rule: autogen-team, resourceSpecs: [{group: apps, version: v1, name: web}], result: fail}
  - {policy: shop/advice, rule: tier, kind: Pod, resources: [owned], result: warn}
  - {policy: shop/advice, rule: tier, kind: Pod, resources: [stray], result: skip}
  - {policy: mixed, rule: size, kind: Widget, resources: [small, plain], result: pass}
  - {policy: mixed, rule: size, kind: Widget, resources: [large], result: fail}
  - {policy: mixed, rule: colour, kind: Widget, resources: [small, large], result: pass}
  - {policy: mixed, rule: colour, kind: Widget, resources: [plain], result: error}
  - {policy: mixed, rule: owner, kind: Widget, resources: [large], result: pass}
  - {policy: mixed, rule: owner, kind: Widget, resources: [small, plain], result: fail}
