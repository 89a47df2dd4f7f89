package importer

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

const (
	admissionGroup  = "admissionregistration.k8s.io"
	kyvernoGroup    = "kyverno.io"
	kyvernoCELGroup = "policies.kyverno.io"
)

var maturing = []string{"v1", "v1beta1", "v1alpha1"}

// policyResources are in the order in which they are applied.
var policyResources = []resource{
	{"", "limitranges", true, v1},
	{"", "resourcequotas", true, v1},
	{admissionGroup, "validatingadmissionpolicies", false, maturing},
	{admissionGroup, "validatingadmissionpolicybindings", false, maturing},
	{admissionGroup, "mutatingadmissionpolicies", false, maturing},
	{admissionGroup, "mutatingadmissionpolicybindings", false, maturing},
	{kyvernoGroup, "policyexceptions", true, []string{"v2", "v2beta1"}},
	{kyvernoCELGroup, "policyexceptions", true, maturing},
	{kyvernoGroup, "clusterpolicies", false, v1},
	{kyvernoGroup, "policies", true, v1},
	{kyvernoCELGroup, "validatingpolicies", false, maturing},
	{kyvernoCELGroup, "namespacedvalidatingpolicies", true, maturing},
	{kyvernoCELGroup, "mutatingpolicies", false, maturing},
	{kyvernoCELGroup, "namespacedmutatingpolicies", true, maturing},
	{kyvernoCELGroup, "generatingpolicies", false, maturing},
	{kyvernoCELGroup, "namespacedgeneratingpolicies", true, maturing},
	{kyvernoCELGroup, "imagevalidatingpolicies", false, maturing},
	{kyvernoCELGroup, "namespacedimagevalidatingpolicies", true, maturing},
}

var (
	address = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://[^\s"'\\]*`)
	// payload matches the fields that a workload loses on import, so that no policy puts them back.
	payload = regexp.MustCompile(`\b(env|envFrom|args|command|data|stringData|binaryData|annotations|volumes|hostAliases|dnsConfig|httpHeaders)\b`)
)

func (r *reader) readPolicies(ctx context.Context) {
	for _, of := range policyResources {
		for _, live := range list[unstructured.Unstructured](ctx, r, of) {
			// Kyverno derives some from its own policies, and does so again.
			if slices.ContainsFunc(live.GetOwnerReferences(), isKyvernos) {
				continue
			}
			policy := specOnly(live)
			if reason := r.scrubPolicy(policy); reason != "" {
				r.gap("%s is left out: %s", idOf(policy), reason)
				continue
			}
			r.policies = append(r.policies, policy)
			if strings.HasSuffix(of.group, kyvernoGroup) && r.topology.Kyverno == nil {
				r.topology.Kyverno = &clusters.Kyverno{}
				r.gap("Kyverno runs here with its default version and configuration")
			}
		}
	}
	for _, name := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"} {
		for _, hook := range list[unstructured.Unstructured](ctx, r, resource{admissionGroup, name, false, v1}) {
			if !strings.HasPrefix(hook.GetName(), "kyverno-") && !strings.Contains(textOf(hook.Object["webhooks"]), ".karmada.io\"") {
				r.gap("%s is left out: what its webhooks decide cannot be seen", idOf(hook))
			}
		}
	}
}

func isKyvernos(owner metav1.OwnerReference) bool {
	return strings.Contains(owner.APIVersion, kyvernoGroup+"/")
}

func specOnly(live *unstructured.Unstructured) *unstructured.Unstructured {
	object := fixture(&metav1.PartialObjectMetadata{ObjectMeta: scrubMeta(live)})
	object.SetGroupVersionKind(live.GroupVersionKind())
	object.Object["spec"] = live.Object["spec"]
	return object
}

func textOf(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}

// scrubPolicy says why a policy cannot be copied, if it cannot.
func (r *reader) scrubPolicy(policy *unstructured.Unstructured) string {
	spec, _ := policy.Object["spec"].(map[string]any)
	withoutLinks(spec)
	if rules, has := spec["rules"].([]any); has {
		rules = slices.DeleteFunc(rules, func(rule any) bool {
			alone := policy.DeepCopy()
			alone.Object["spec"] = map[string]any{"rules": []any{rule}}
			fields, _ := rule.(map[string]any)
			reason := whyUnsafe(alone, fields["generate"] != nil, fields["mutate"] != nil, []any{fields["mutate"], fields["context"]})
			if reason != "" {
				r.gap("rule %v of %s is left out: %s", fields["name"], idOf(policy), reason)
			}
			return reason != ""
		})
		if spec["rules"] = rules; len(rules) == 0 {
			return "it has no rule left"
		}
	}
	if spec["paramKind"] != nil || spec["paramRef"] != nil {
		return "its parameters are in objects that are not copied"
	}
	kind := policy.GetKind()
	return whyUnsafe(policy, strings.Contains(kind, "Generating"), strings.Contains(kind, "Mutating"), []any{spec["mutations"], spec["variables"]})
}

// whyUnsafe takes the parts of a policy that hold what it writes.
func whyUnsafe(policy *unstructured.Unstructured, generates, mutates bool, writes []any) string {
	text := textOf(policy.Object["spec"])
	if reason, calls := scenario.Outside(policy); calls {
		return reason
	}
	switch {
	case generates:
		return "what it generates may hold data"
	case mutates && payload.MatchString(textOf(writes)):
		return "it writes " + payload.FindString(textOf(writes)) + ", which may hold a credential"
	case address.MatchString(text):
		return "it holds an address"
	case strings.Contains(text, `"configMap":{"name"`) || strings.Contains(text, `"globalReference":`):
		return "it reads data that is not copied"
	}
	return ""
}

// withoutLinks takes the links out of messages, where they are common and decide nothing.
func withoutLinks(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutLinks(item)
		}
	case map[string]any:
		for key, item := range value {
			if text, isText := item.(string); isText && strings.HasPrefix(key, "message") {
				value[key] = address.ReplaceAllString(text, "(link)")
			}
			withoutLinks(item)
		}
	}
}
