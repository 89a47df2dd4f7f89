package harness_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

var flipRounds = flag.Int("flips", 6, "how often TestKyverno changes each kind of policy")

// flip is something that decides admission, to be changed again and again.
type flip struct {
	name string
	// fixed is applied once. In changing, NONCE stands for a new word each round.
	fixed, changing string
	// lifts is set if the change lets the request for its word in, in place of marking or denying it.
	lifts bool
	// expect is what each round's step expects.
	expect string
	// slow is set if the API server takes a second over each change.
	slow bool
}

const (
	onMaps    = `match: {any: [{resources: {kinds: [ConfigMap], names: ["probe-*"]}}]}`
	celOnMaps = `matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}`
	celDenial = celOnMaps + `, validations: [{expression: "false", message: NONCE}]`
	celMark   = celOnMaps + `, mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/data", value: {"a": "NONCE"}}]'}}]`
	denial    = `rules: [{name: rule, ` + onMaps + `, validate: {failureAction: Enforce, message: NONCE, deny: {}}}]`
	mark      = `rules: [{name: rule, ` + onMaps + `, mutate: {patchStrategicMerge: {data: {a: NONCE}}}}]`
)

func flipped(version, kind, spec string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: flipped}, spec: {%s}}`, version, kind, spec)
}

func rulePolicy(kind, spec string) string { return flipped("kyverno.io/v1", kind, spec) }
func celPolicy(kind, spec string) string  { return flipped("policies.kyverno.io/v1", kind, spec) }
func nativePolicy(kind, spec string) string {
	return flipped("admissionregistration.k8s.io/v1", kind, spec)
}

func denialUnless(filter string) string {
	return rulePolicy("ClusterPolicy", `background: false, rules: [{name: rule, `+onMaps+`, exclude: {any: [`+filter+`]}, validate: {failureAction: Enforce, deny: {}}}]`)
}

func parameterFlip(name string) flip {
	return flip{
		name: name,
		fixed: nativePolicy("ValidatingAdmissionPolicy", celOnMaps+`, paramKind: {apiVersion: v1, kind: ConfigMap},
			validations: [{expression: "object.metadata.name == 'flipped'", messageExpression: "string(params.data.a)"}]`) + "," +
			nativePolicy("ValidatingAdmissionPolicyBinding", `policyName: flipped, validationActions: [Deny], paramRef: {name: flipped, parameterNotFoundAction: Allow}`),
		changing: `{apiVersion: v1, kind: ConfigMap, metadata: {name: flipped}, data: {a: NONCE}}`,
	}
}

const celGeneration = celOnMaps + `, generate: [{expression: 'generator.Apply(%s[{"apiVersion": dyn("v1"), "kind": dyn("Secret"),
	"metadata": dyn({"name": object.metadata.name}), "type": dyn("NONCE")}])'}]`

const secretsRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}],
	metadata: {name: secrets, labels: {rbac.kyverno.io/aggregate-to-admission-controller: "true", rbac.kyverno.io/aggregate-to-background-controller: "true"}}}`

func generationFlip(name, policy string) flip {
	return flip{name: name, fixed: secretsRole, changing: policy, lifts: true, expect: `, expect: [{object: secret/probe-NONCE, matches: {type: NONCE}}]`}
}

var flips = []flip{
	{name: "ClusterPolicy", changing: rulePolicy("ClusterPolicy", denial)},
	{name: "ClusterPolicy-mutate", changing: rulePolicy("ClusterPolicy", mark)},
	{name: "Policy", changing: rulePolicy("Policy", denial)},
	{name: "Policy-mutate", changing: rulePolicy("Policy", mark)},
	{name: "ValidatingPolicy", changing: celPolicy("ValidatingPolicy", `validationActions: [Deny], `+celDenial)},
	{name: "NamespacedValidatingPolicy", changing: celPolicy("NamespacedValidatingPolicy", `validationActions: [Deny], `+celDenial)},
	{name: "MutatingPolicy", changing: celPolicy("MutatingPolicy", celMark)},
	{name: "NamespacedMutatingPolicy", changing: celPolicy("NamespacedMutatingPolicy", celMark)},
	generationFlip("ClusterPolicy-generate", rulePolicy("ClusterPolicy", `rules: [{name: rule, `+onMaps+`,
		generate: {apiVersion: v1, kind: Secret, namespace: default, name: "{{ request.object.metadata.name }}", data: {type: NONCE}}}]`)),
	generationFlip("GeneratingPolicy", celPolicy("GeneratingPolicy", fmt.Sprintf(celGeneration, `"default", `))),
	generationFlip("NamespacedGeneratingPolicy", celPolicy("NamespacedGeneratingPolicy", fmt.Sprintf(celGeneration, ""))),
	{
		name: "matchConditions", lifts: true,
		changing: rulePolicy("ClusterPolicy", denial+`, webhookConfiguration: {matchConditions: [{name: a, expression: "!object.metadata.name.endsWith('NONCE')"}]}`),
	},
	{
		name: "PolicyException", lifts: true, fixed: denialUnless(`{resources: {names: [none]}}`),
		changing: flipped("kyverno.io/v2", "PolicyException", `exceptions: [{policyName: flipped, ruleNames: [rule]}], match: {any: [{resources: {kinds: [ConfigMap], names: ["*NONCE"]}}]}`),
	},
	{
		name: "PolicyException-CEL", lifts: true, fixed: celPolicy("ValidatingPolicy", `validationActions: [Deny], `+celDenial),
		changing: celPolicy("PolicyException", `policyRefs: [{kind: ValidatingPolicy, name: flipped}], matchConditions: [{name: a, expression: "object.metadata.name.endsWith('NONCE')"}]`),
	},
	{
		name: "RoleBinding", fixed: rulePolicy("ClusterPolicy", `background: false, rules: [{name: rule, match: {any: [{resources: {kinds: [ConfigMap]}, clusterRoles: [edit]}]},
			validate: {failureAction: Enforce, message: "{{ request.object.metadata.name }}", deny: {}}}]`),
		changing: `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: flipped}, subjects: [{kind: User, name: NONCE}],
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}}`,
	},
	{
		name: "Namespace", fixed: celPolicy("ValidatingPolicy", `validationActions: [Deny], `+celOnMaps+`,
			validations: [{expression: "false", messageExpression: namespaceObject.metadata.labels.a}]`),
		changing: `{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: NONCE}}}`,
	},
	{
		name: "ValidatingAdmissionPolicy", slow: true, changing: nativePolicy("ValidatingAdmissionPolicy", celDenial),
		fixed: nativePolicy("ValidatingAdmissionPolicyBinding", `policyName: flipped, validationActions: [Deny]`),
	},
	{
		name: "MutatingAdmissionPolicy", slow: true, changing: nativePolicy("MutatingAdmissionPolicy", celMark+`, reinvocationPolicy: Never`),
		fixed: nativePolicy("MutatingAdmissionPolicyBinding", `policyName: flipped`),
	},
	// The second finds out whether the API server's cache of parameters has survived the reset.
	parameterFlip("parameter"), parameterFlip("parameter-again"),
}

// check sends a probe straight after each change, in the same step. Between rounds the object is
// by turns edited, and deleted and made anew.
func (f flip) check(t *testing.T, b kyvernoBench) {
	rounds := *flipRounds
	if f.slow {
		rounds = max(2, rounds/3)
	}
	steps := []string{`{apply: [` + strings.TrimSuffix("objects/namespaces.yaml,"+f.fixed, ",") + `]}`}
	kind := strings.TrimSuffix(strings.Fields(f.changing)[3], ",")
	group, _, _ := strings.Cut(strings.Fields(f.changing)[1], "/")
	ref := strings.TrimSuffix(kind+"."+group, ".v1,") + "/flipped"
	for round := range rounds {
		if round%3 == 2 && kind != "Namespace" {
			steps = append(steps, `{delete: `+ref+`}`)
		}
		step := `{as: NONCE, apply: [` + f.changing + `, {apiVersion: v1, kind: ConfigMap, metadata: {name: probe-NONCE}}]` + f.expect + `}`
		steps = append(steps, strings.ReplaceAll(step, "NONCE", fmt.Sprintf("word%dx", round)))
	}
	s := withKyverno(t, steps...)
	s.Topology.Kyverno.Flags = map[string]string{"enablePolicyException": "true", "exceptionNamespace": "*"}
	outcome, probes := b.run(t, s), 0
	for _, step := range outcome.Steps {
		if step.Observation == nil {
			t.Fatalf("no verdict: %+v", outcome.Problem)
		}
		for _, request := range step.Observation.Requests {
			nonce, probe := strings.CutPrefix(request.Object.Name, "probe-")
			answer, _ := json.Marshal(result.Request{Denials: request.Denials, Mutations: request.Mutations})
			if probe {
				probes++
			}
			if wantsIn := !probe || f.lifts; wantsIn && request.Verdict != result.Admitted || !wantsIn && !strings.Contains(string(answer), nonce) {
				t.Errorf("%s was %s: %s %s", request.Object, request.Verdict, request.Message, answer)
			}
		}
	}
	if f.lifts && outcome.Status != result.Passed {
		t.Error(reports.Failures(outcome))
	}
	if probes != rounds {
		t.Errorf("%d probes were sent, want %d: %+v", probes, rounds, outcome.Problem)
	}
}
