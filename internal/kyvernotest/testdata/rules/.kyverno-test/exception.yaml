apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: legacy, namespace: exceptions}
spec:
  exceptions: [{policyName: audited, ruleNames: [team]}]
  match: {any: [{resources: {kinds: [Pod], names: [legacy]}}]}
