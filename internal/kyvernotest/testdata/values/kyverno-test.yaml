apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
variables: values.yaml
userinfo: user.yaml
context: context.yaml
results:
  - {policy: teams, rule: production, resources: [owned], result: pass}
  - {policy: teams, rule: production, resources: [stray], result: fail}
  - {policy: teams, rule: production, resources: [toy], result: skip}
  - {policy: teams, rule: known, resources: [owned], result: pass}
  - {policy: teams, rule: known, resources: [stray], result: fail}
  - {policy: teams, rule: given, resources: [owned], result: pass}
  - {policy: teams, rule: given, resources: [toy], result: fail}
  - {policy: teams, rule: user, resources: [owned], result: pass}
  - {policy: teams, rule: user, resources: [stray], result: fail}
  - {policy: teams, rule: counted, resources: [owned], result: fail} # skipped: the values file mocks crowd
