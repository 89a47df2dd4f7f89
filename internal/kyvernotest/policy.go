package kyvernotest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/scenario"
)

// unreported is the label that keeps a policy's results out of reports.
const unreported = "reports.kyverno.io/disabled"

// policy is a policy of any kind, with the fields of its spec that matter here.
type policy struct {
	scenario.Object
	spec policySpec
	// text is the spec as JSON.
	text string
	// obstacle is why it gives no results at admission. It is then not installed.
	obstacle string
}

type policySpec struct {
	Rules                            []rule
	Admission                        *bool
	ValidationFailureAction          string
	ValidationFailureActionOverrides []json.RawMessage

	ValidationActions []string
	MatchConstraints  admissionv1.MatchResources
	Evaluation        struct {
		Mode      string
		Admission struct{ Enabled *bool }
	}
	Autogen struct {
		ValidatingAdmissionPolicy, MutatingAdmissionPolicy struct{ Enabled bool }
	}
}

type rule struct {
	Name  string
	Match struct {
		filter
		Any, All []filter
	}
	Context []struct {
		Name      string
		ConfigMap *struct{ Name, Namespace string }
	}
	Validate struct {
		FailureAction          string
		FailureActionOverrides []json.RawMessage
		CEL                    struct{ Generate bool }
	}
	Generate struct{ APIVersion, Kind string }
}

type filter struct{ Resources struct{ Kinds []string } }

func (r *reader) policyOf(object scenario.Object) *policy {
	text, _ := json.Marshal(object.Object["spec"])
	p := &policy{Object: object, text: string(text)}
	// A field of the wrong type is for the API server to refuse.
	_ = json.Unmarshal(text, &p.spec)
	p.obstacle = cmp.Or(r.outside(object), p.unobservable())
	return p
}

func (p *policy) unobservable() string {
	off := func(enabled *bool) bool { return enabled != nil && !*enabled }
	spec, kind := p.spec, p.GetKind()
	switch {
	case !strings.HasSuffix(p.GroupVersionKind().Group, "kyverno.io"):
		return "the API server runs a " + kind + " and reports no passes; test it with a scenario"
	case strings.HasSuffix(kind, "DeletingPolicy"), strings.HasSuffix(kind, "CleanupPolicy"):
		return "a " + kind + " runs on a schedule, not at admission"
	case off(spec.Admission), off(spec.Evaluation.Admission.Enabled):
		return "the policy is turned off at admission"
	case spec.Evaluation.Mode != "" && spec.Evaluation.Mode != "Kubernetes":
		return "a policy in " + spec.Evaluation.Mode + " mode does not run at admission"
	case spec.Autogen.ValidatingAdmissionPolicy.Enabled, spec.Autogen.MutatingAdmissionPolicy.Enabled,
		slices.ContainsFunc(spec.Rules, func(r rule) bool { return r.Validate.CEL.Generate }):
		return "Kyverno hands the policy to the API server, which reports no passes; test it with a scenario"
	}
	return ""
}

// key is the policy's name in reports.
func (p *policy) key() string {
	if p.GetKind() == "Policy" || strings.HasPrefix(p.GetKind(), "Namespaced") {
		return written(p.Object).Namespace + "/" + p.GetName()
	}
	return p.GetName()
}

// hasRules tells a Policy or ClusterPolicy from the CEL kinds, which have one result a resource.
func (p *policy) hasRules() bool { return p.GroupVersionKind().Group == "kyverno.io" }

func (p *policy) ruleNames() (names []string) {
	for _, r := range p.spec.Rules {
		names = append(names, r.Name)
	}
	return names
}

// rulesNamed returns the rule that a name stands for, or all of them for no name.
func (p *policy) rulesNamed(name string) []rule {
	return slices.DeleteFunc(slices.Clone(p.spec.Rules), func(r rule) bool { return name != "" && !covers(r.Name, name) })
}

// covers reports whether a name is that of a rule, or of one that Kyverno makes of it for controllers.
func covers(rule, name string) bool {
	const longest = 63
	return name == rule || slices.ContainsFunc([]string{"autogen-" + rule, "autogen-cronjob-" + rule}, func(made string) bool {
		return name == made[:min(len(made), longest)]
	})
}

// enforces reports whether a failure of the named rule is denied in every namespace.
func (p *policy) enforces(name string) bool {
	if !p.hasRules() {
		return p.deniesSilently()
	}
	return !slices.ContainsFunc(p.rulesNamed(name), func(r rule) bool {
		return !strings.EqualFold(cmp.Or(r.Validate.FailureAction, p.spec.ValidationFailureAction), "Enforce") ||
			len(r.Validate.FailureActionOverrides)+len(p.spec.ValidationFailureActionOverrides) > 0
	})
}

// deniesSilently reports whether it is a CEL policy that denies, for which Kyverno reports not even a pass.
func (p *policy) deniesSilently() bool {
	return p.validatesWithCEL() && (len(p.spec.ValidationActions) == 0 || slices.Contains(p.spec.ValidationActions, "Deny"))
}

func (p *policy) validatesWithCEL() bool { return strings.HasSuffix(p.GetKind(), "ValidatingPolicy") }

// reported is the policy as written, with its results in reports even if it asks for none.
func (p *policy) reported() scenario.Object {
	object := scenario.Object{Unstructured: p.DeepCopy(), Source: p.Source}
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", unreported)
	return object
}

// audited is the policy with every failure admitted, and so reported.
func (p *policy) audited() scenario.Object {
	object := p.reported()
	spec, _ := object.Object["spec"].(map[string]any)
	if spec != nil && p.validatesWithCEL() {
		spec["validationActions"] = []any{"Audit"}
	}
	audit := func(fields map[string]any, action, overrides string) {
		if fields[action] != nil {
			fields[action] = "Audit"
		}
		if fields[overrides] != nil {
			fields[overrides] = []any{}
		}
	}
	audit(spec, "validationFailureAction", "validationFailureActionOverrides")
	rules, _ := spec["rules"].([]any)
	for _, item := range rules {
		fields, _ := item.(map[string]any)
		validate, _ := fields["validate"].(map[string]any)
		audit(validate, "failureAction", "failureActionOverrides")
	}
	return object
}
