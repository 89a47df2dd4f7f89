apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: needs-owner
spec:
  validationActions: [Audit]
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  validations:
    - expression: "'owner' in object.metadata.?labels.orValue({})"
      message: an owner label is required
