apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: example}
policies: [policies.yaml]
resources: [resources.yaml]
targetResources: [target.yaml]
results:
  - {policy: furnish, rule: network, resources: [team-a], generatedResource: made.yaml, result: pass}
  - {policy: furnish, rule: network, resources: [other], result: skip}
  - {policy: furnish, rule: copy, resources: [team-a], cloneSourceResource: source.yaml, generatedResources: [made.yaml], result: pass}
  - {policy: furnish, rule: copy, resources: [team-a], generatedResource: wrong.yaml, result: pass} # fails: generatedResource data.region: "north"
  - {policy: furnish, rule: network, resources: [team-a], generatedResource: wrong.yaml, result: pass} # fails: generatedResource: team-a/networkpolicy/closed
  - {policy: roster, rule: enrol, resources: [platform/roster], patchedResources: made.yaml, result: pass}
  - {policy: roster, rule: enrol, resources: [platform/roster], patchedResources: target.yaml, result: pass} # fails: patchedResources data.latest: "team-a"
