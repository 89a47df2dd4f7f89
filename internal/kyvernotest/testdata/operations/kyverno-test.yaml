apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
values:
  policies: [{name: guard, resources: [{name: open, values: {request.operation: UPDATE}}]}]
results:
  - {policy: guard, rule: frozen, resources: [open], result: pass}
  - {policy: guard, rule: frozen, resources: [closed], result: skip}
  - {policy: guard, rule: frozen, resources: [closed], operation: UPDATE, result: fail}
  - {policy: guard, rule: kept, resources: [closed], operation: DELETE, result: fail}
  - {policy: guard, rule: kept, resources: [closed], operation: DELETE, result: pass} # fails: result: denied .Kyverno says: it stays
  - {policy: guard, rule: kept, resources: [open], operation: DELETE, result: fail} # fails: result: admitted
  - {policy: guard, rule: kept, resources: [open], operation: DELETE, result: skip} # skipped: Kyverno reports nothing on a deletion
