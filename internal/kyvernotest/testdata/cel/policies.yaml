apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: denying}
spec:
  validationActions: [Deny]
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  matchConditions: [{name: real, expression: "object.metadata.name != 'trial'"}]
  validations: [{expression: "object.metadata.labels.team == 'a'", message: join team a}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: auditing}
spec:
  validationActions: [Audit]
  matchConstraints: {resourceRules: [{apiGroups: [example.test], apiVersions: [v1], operations: [CREATE], resources: [meshes]}]}
  validations: [{expression: object.spec.mutual == true}]
---
# It shares a webhook with the one above, for which Kyverno then writes no report.
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: bystander}
spec:
  validationActions: [Deny]
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]}
  validations: [{expression: "true"}]
