package admission

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// Mutator is a rule of Kyverno's that was applied to an object.
type Mutator struct {
	result.Rule
	Object result.ObjectID
	// Existing is set if the object was stored already, and was not passing through admission.
	Existing bool
	// Revision is that of the report, and rises with time.
	Revision int64
}

// mutateRules has each stored rule that mutates.
func mutateRules(store Store) map[result.Rule]bool {
	rules := map[result.Rule]bool{}
	for _, resource := range kyvernoapi.Policies {
		for _, stored := range store.Objects(resource) {
			policy, ok := stored.(*unstructured.Unstructured)
			if !ok {
				continue
			}
			for _, rule := range kyvernoapi.MutateRules(policy) {
				rules[result.Rule{Policy: strings.TrimPrefix(policy.GetNamespace()+"/"+policy.GetName(), "/"), Rule: rule}] = true
			}
		}
	}
	return rules
}

// KyvernoMutates reports whether a stored policy of Kyverno's mutates.
func KyvernoMutates(store Store) bool { return len(mutateRules(store)) > 0 }

var patchedTarget = regexp.MustCompile(`^([^/]*)/\S+, Kind=(\S+) Name=(.+?)(?: Namespace=(\S+))?$`)

// Mutators reads the reports that Kyverno writes when it has applied a rule that mutates. They
// name the rule, and not the fields that it changed.
func Mutators(store Store) ([]Mutator, error) {
	rules := mutateRules(store)
	if len(rules) == 0 {
		return nil, nil
	}
	reports, err := reportsInOrder(store)
	var mutators []Mutator
	for _, r := range reports {
		// A scan says what a rule would do, and does nothing.
		if r.Annotations["audit.kyverno.io/last-scan-time"] != "" {
			continue
		}
		kind, name, _ := r.subject()
		for _, e := range r.Spec.Results {
			rule := result.Rule{Policy: e.Policy}
			if e.Source == ruleSource {
				rule.Rule = e.Rule
			}
			id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: name.Namespace, Name: name.Name}
			if target := patchedTarget.FindStringSubmatch(e.Properties["patched-target"]); target != nil {
				id = result.ObjectID{Group: target[1], Kind: target[2], Name: target[3], Namespace: target[4]}
			}
			if e.Result == "pass" && rules[rule] {
				existing := r.Labels["audit.kyverno.io/source"] != "admission"
				mutators = append(mutators, Mutator{Rule: rule, Object: id, Existing: existing, Revision: r.revision()})
			}
		}
	}
	return mutators, err
}

// RulesOf lists, once and in order, the rules of the mutators that match.
func RulesOf(mutators []Mutator, matches func(Mutator) bool) []result.Rule {
	var rules []result.Rule
	for _, m := range mutators {
		if matches(m) {
			rules = append(rules, m.Rule)
		}
	}
	return inOrder(rules)
}

func inOrder(rules []result.Rule) []result.Rule {
	slices.SortFunc(rules, func(a, b result.Rule) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(rules)
}

var mutatingAdmissionPolicies = schema.GroupResource{Group: admissionv1.GroupName, Resource: "mutatingadmissionpolicies"}

// PoliciesCovering names the stored MutatingAdmissionPolicies whose rules cover a resource.
func PoliciesCovering(store Store, resource schema.GroupResource) []string {
	covers := func(list []string, value string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return item == value || item == "*" || item == "*/*" })
	}
	var names []string
	for _, stored := range store.Objects(mutatingAdmissionPolicies) {
		// The kind has three versions, which are alike in this.
		var policy admissionv1.MutatingAdmissionPolicy
		if convert(stored, &policy) != nil || policy.Spec.MatchConstraints == nil || strings.Contains(policy.Name, "kube-landfall") {
			continue
		}
		if slices.ContainsFunc(policy.Spec.MatchConstraints.ResourceRules, func(rule admissionv1.NamedRuleWithOperations) bool {
			return covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Resource)
		}) {
			names = append(names, policy.Name)
		}
	}
	return names
}

// Invoked finds which of some MutatingAdmissionPolicies ran between two readings of the API
// server's metrics, and through which binding. Nothing else says so.
func Invoked(policies []string, before, after []byte) ([]result.Rule, error) {
	earlier, err := invocations(before)
	if err != nil {
		return nil, err
	}
	later, err := invocations(after)
	var rules []result.Rule
	for rule, n := range later {
		if n > earlier[rule] && slices.Contains(policies, rule.Policy) {
			rules = append(rules, rule)
		}
	}
	return inOrder(rules), err
}

func invocations(metrics []byte) (map[result.Rule]float64, error) {
	const name = "apiserver_mutating_admission_policy_check_total"
	// The rest is megabytes.
	var wanted bytes.Buffer
	for line := range bytes.Lines(metrics) {
		if bytes.HasPrefix(line, []byte(name+"{")) {
			wanted.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	counts := map[result.Rule]float64{}
	for _, metric := range families[name].GetMetric() {
		labels := map[string]string{}
		for _, pair := range metric.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		if labels["error_type"] == "no_error" {
			counts[result.Rule{Policy: labels["policy"], Rule: labels["policy_binding"]}] = metric.GetUntyped().GetValue()
		}
	}
	return counts, err
}
