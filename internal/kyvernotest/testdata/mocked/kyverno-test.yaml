apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [../values/resources.yaml]
results:
  - {policy: signed, rule: verify, resources: [toy], result: skip} # skipped: ClusterPolicy signed reaches outside the run.*--allow-outside
  - {policy: scanned, resources: [toy], result: skip} # skipped: the policy is turned off at admission
  - {policy: native, resources: [toy], result: skip} # skipped: the API server runs a ValidatingAdmissionPolicy
