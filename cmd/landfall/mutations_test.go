package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	labelPolicy = `apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: defaults}
spec:
  rules:
    - name: tier
      match: {any: [{resources: {kinds: [Deployment]}}]}
      mutate: {patchStrategicMerge: {metadata: {labels: {tier: gold}}}}
    - name: idle
      match: {any: [{resources: {kinds: [Deployment]}}]}
      mutate: {patchStrategicMerge: {metadata: {name: web}}}
    - name: check
      match: {any: [{resources: {kinds: [Deployment]}}]}
      validate: {failureAction: Enforce, pattern: {metadata: {name: "?*"}}}
`
	otherMutators = `apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: cel}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]}
  mutations: [{patchType: JSONPatch,
    jsonPatch: {expression: '[JSONPatch{op: "add", path: "/automountServiceAccountToken", value: false}]'}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stamp, labels: {rbac.kyverno.io/aggregate-to-background-controller: "true"}}
rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, update]}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: stamp}
spec:
  background: false
  rules:
    - name: on-deploy
      match: {any: [{resources: {kinds: [Deployment]}}]}
      mutate:
        targets: [{apiVersion: v1, kind: ConfigMap, name: log, namespace: default},
          {apiVersion: v1, kind: Secret, name: key, namespace: default}]
        patchStrategicMerge: {data: {last: bmV3}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: log}, data: {last: none, kept: same}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {last: b2xk}}
`
	nativeMutators = `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: native}
spec:
  reinvocationPolicy: Never
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}
  matchConditions: [{name: only, expression: "object.metadata.name == 'chosen'"}]
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/immutable", value: true}]'}}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: bound}, spec: {policyName: native}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: chosen}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: spared}}
`
	fleetOfTwo = `apiVersion: landfall.test/v1
kind: Scenario
name: fleet
topology:
  members:
    - {name: east, kyverno: {}, nodes: [{name: n, count: 3, labels: {disk: ssd}}]}
    - {name: west, nodes: [{name: n, count: 3, labels: {disk: ssd}}]}
steps:
  - {apply: [policy.yaml], cluster: east}
  - apply: [karmada.yaml, web.yaml]
    expect: [{pods: deployment/web, running: 3}]
`
	overridden = `apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: mirror}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  overrideRules:
    - {targetCluster: {clusterNames: [north]}, overriders: {labelsOverrider: [{operator: add, value: {cold: "yes"}}]}}
    - {targetCluster: {clusterNames: [west]}, overriders: {imageOverrider: [{component: Tag, operator: replace, value: "2"}]}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: split}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList: [{targetCluster: {clusterNames: [east]}, weight: 1}, {targetCluster: {clusterNames: [west]}, weight: 2}]
`
)

// squeezed puts text on one line with single spaces, so that a test need not know how it is aligned.
func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAMutationNamesItsRule(t *testing.T) {
	d := newDesk(t)
	d.write("policy.yaml", labelPolicy+"---\n"+otherMutators+"---\n"+nativeMutators)
	d.write("s.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: {kyverno: {}, nodes: [{name: n}]}, steps: [
  {apply: [policy.yaml]}, {apply: [web.yaml]}, {expect: [{object: configmap/log, matches: {data: {last: bmV3}}}]}]}`)
	got := squeezed(d.run(0, "test s.scenario.yaml -v --report r.json"))
	for _, want := range []string{
		`deployment/web was admitted mutated by: defaults, rule tier mutation: metadata.labels.tier set to "gold"`,
		`serviceaccount/robot was admitted mutated by: cel mutation: automountServiceAccountToken set to false`,
		`configmap/chosen was admitted mutated by: native, rule bound mutation: immutable set to true`,
		`configmap/log was mutated in place mutated by: stamp, rule on-deploy mutation: data.last changed from "none" to "bmV3" secret/key`,
		`secret/key was mutated in place mutated by: stamp, rule on-deploy mutation: data.last set to (hidden)`,
	} {
		d.Expect(strings.Count(got, want)).To(Equal(1), "%s\n\n%s", want, got)
	}
	d.Expect(got).NotTo(Or(ContainSubstring("configmap/spared was"), ContainSubstring("matchPolicy")))
	d.Expect(d.read("r.json")).NotTo(ContainSubstring("b2xk"))
}

func TestChangesInsideAMemberAreShown(t *testing.T) {
	d := newDesk(t)
	d.write("policy.yaml", labelPolicy)
	d.write("karmada.yaml", overridden)
	d.write("s.scenario.yaml", fleetOfTwo)
	got := squeezed(d.run(0, "test s.scenario.yaml -v"))
	d.Expect(got).To(ContainSubstring(`deployment/web was mutated at admission in east mutated by: defaults, rule tier ` +
		`mutation: metadata.labels.tier set to "gold" deployment/web was overridden in west ` +
		`mutated by: overridepolicy/mirror, rule overrideRules[1] ` +
		`mutation: spec.template.spec.containers[web].image changed from "nginx:1.29" to "nginx:2" s.scenario.yaml`))
}
