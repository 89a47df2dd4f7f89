apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: labels}
spec:
  validationFailureAction: Enforce
  rules:
    - name: team # => drop rule team
      match:
        any:
          - resources:
              kinds:
                - Pod # => drop the match of kind Pod in rule team
                - Deployment
              namespaces: [shop] # => drop the limit to namespaces [shop] in rule team
              selector: {matchLabels: {tier: web}} # => drop tier=web from selector in rule team
            clusterRoles: [edit] # => drop the limit to clusterRoles [edit] in rule team
      exclude:
        any:
          - resources: {names: [debug]} # => drop the exclusion of {resources: {names: [debug]}} in rule team
      preconditions:
        all:
          - {key: a} # => drop the precondition {key: a} in rule team
      validate:
        failureAction: Enforce # => weaken Enforce to Audit in rule team
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: defaults}
spec:
  matchConditions:
    - {name: new, expression: oldObject == null} # => drop the match condition new
  mutations:
    - patchType: JSONPatch # => drop mutations[0]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  validations:
    - expression: "true"
    - expression: object.spec.replicas < 5 # => drop the validation object.spec.replicas < 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  validationActions: [Deny] # => weaken Deny to Audit
