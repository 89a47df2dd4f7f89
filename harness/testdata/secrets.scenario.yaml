apiVersion: landfall.test/v1
kind: Scenario
name: secrets
topology: fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hush-hush-1}, data: {token: aHVzaC1odXNoLTI=}}
      - {apiVersion: v1, kind: Secret, metadata: {name: raw}, data: {token: hush-hush-3}} # want: verdict: invalid
      - {apiVersion: v1, kind: Secret, metadata: {name: typo}, stringDta: {token: hush-hush-4}} # want: verdict: invalid
    expect:
      - {object: secret/login, matches: {data: {password: aHVzaC1odXNoLTE=}}}
      - {object: secret/login, matches: {data: {token: aHVzaC1odXNoLTU=}}} # want: matches: data.token
      - {object: secret/login, matches: {stringData: {password: hush-hush-6}}} # want: matches: stringData
  - patch: {secret/login: {stringData: {password: hush-hush-7}, typo: true}} # want: verdict: invalid
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: tattle}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets]}]
          validations: [{expression: "false", messageExpression: "'it was ' + oldObject.data.password + ', not ' + object.data.password"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: tattle}
        spec: {policyName: tattle, validationActions: [Deny]}
  - patch: {secret/login: {stringData: {password: hush-hush-8}}} # want: verdict: denied.*it was
