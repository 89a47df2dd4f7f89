apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: nulls}
policies: [policies.yaml]
resources: [resources.yaml]
results:
  - {policy: no-host-path, rule: volumes, resources: [mounts], result: fail}
  - {policy: no-host-path, rule: volumes, resources: [mounts], result: pass} # fails: result: fail
