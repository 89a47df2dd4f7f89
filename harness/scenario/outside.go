package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/assume"
)

const memberGroup = "cluster.karmada.io"

func isKyvernoGroup(group string) bool {
	return group == "kyverno.io" || group == "policies.kyverno.io"
}

func isKarmadaGroup(group string) bool { return strings.HasSuffix(group, ".karmada.io") }

// caller is a kind whose objects can make a controller call an address.
type caller struct {
	group, kind string
	short       []string
	// fields hold or lead to the address. With always set, an object is refused even without them.
	fields []string
	always bool
	reason string
}

var callers = []caller{
	{"admissionregistration.k8s.io", "ValidatingWebhookConfiguration", nil, []string{"webhooks"}, true, "the API server would call its webhooks"},
	{"admissionregistration.k8s.io", "MutatingWebhookConfiguration", nil, []string{"webhooks"}, true, "the API server would call its webhooks"},
	{"apiregistration.k8s.io", "APIService", nil, []string{"spec.service"}, false, "the API server would call its service"},
	{"apiextensions.k8s.io", "CustomResourceDefinition", []string{"crd", "crds"}, []string{"spec.conversion.webhook", "spec.conversion.webhookClientConfig"}, false, "the API server would call its conversion webhook"},
	{memberGroup, "Cluster", nil, []string{"spec.apiEndpoint", "spec.proxyURL", "spec.secretRef"}, true, "Karmada would call its API endpoint"},
	{"config.karmada.io", "ResourceInterpreterWebhookConfiguration", nil, []string{"webhooks"}, true, "Karmada would call its webhooks"},
	{"policies.kyverno.io", "ImageValidatingPolicy", []string{"ivpol"}, []string{"spec"}, true, callsRegistry},
	{"policies.kyverno.io", "NamespacedImageValidatingPolicy", []string{"nivpol"}, []string{"spec"}, true, callsRegistry},
}

const callsRegistry = "Kyverno would call an image registry"

func (c caller) setIn(content map[string]any) bool {
	return slices.ContainsFunc(c.fields, func(path string) bool { return nested(content, strings.Split(path, ".")...) != nil })
}

func nested(content map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	return value
}

// Outside reports whether applying the object would make a real controller call an address
// outside the run, and why. It looks inside Kyverno's generate rules and Karmada's Works too.
func Outside(object *unstructured.Unstructured) (reason string, found bool) {
	kind := object.GroupVersionKind()
	for _, c := range callers {
		if c.group == kind.Group && c.kind == kind.Kind && (c.always || c.setIn(object.Object)) {
			return c.reason, true
		}
	}
	switch {
	case isKyvernoGroup(kind.Group):
		return kyvernoCall(object.Object["spec"], "spec", false)
	case isKarmadaGroup(kind.Group):
		return carriedCall(object.Object)
	}
	return "", false
}

// carriedCall looks at the manifests of a Karmada Work.
func carriedCall(work map[string]any) (string, bool) {
	manifests, _ := nested(work, "spec", "workload", "manifests").([]any)
	for _, item := range manifests {
		content, _ := item.(map[string]any)
		inner := &unstructured.Unstructured{Object: content}
		if reason, found := Outside(inner); found {
			return fmt.Sprintf("it carries a %s, and %s", inner.GetKind(), reason), true
		}
	}
	return "", false
}

var (
	celHTTP    = regexp.MustCompile(`(?i)\bhttp\s*\.\s*(get|post|client)\s*\(`)
	celImage   = regexp.MustCompile(`(?i)\bimage(data)?\s*\.\s*(getMetadata|get)\s*\(`)
	celAddress = regexp.MustCompile(`["'](clientConfig|apiEndpoint)["']\s*:`)
)

// kyvernoCall searches part of a policy. key is the one above value, and generating is set
// within a generate rule.
func kyvernoCall(value any, key string, generating bool) (string, bool) {
	var children []any
	switch value := value.(type) {
	case string:
		return celCall(key, value)
	case []any:
		children = value
	case map[string]any:
		if reason, found := ruleCall(value, key, generating); found {
			return reason, true
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// A pattern describes other objects, and calls nothing.
			if name == "pattern" || name == "anyPattern" {
				continue
			}
			if reason, found := kyvernoCall(value[name], name, generating || name == "generate"); found {
				return reason, true
			}
		}
	}
	for _, child := range children {
		if reason, found := kyvernoCall(child, key, generating); found {
			return reason, true
		}
	}
	return "", false
}

func celCall(key, text string) (string, bool) {
	switch {
	case !strings.HasSuffix(strings.ToLower(key), "expression"):
	case celHTTP.MatchString(text):
		return "Kyverno would make the HTTP request in one of its expressions", true
	case celImage.MatchString(text):
		return callsRegistry + " for one of its expressions", true
	case celAddress.MatchString(text):
		return "one of its expressions builds an object with an address to call", true
	}
	return "", false
}

func ruleCall(part map[string]any, key string, generating bool) (string, bool) {
	images, _ := part["verifyImages"].([]any)
	switch {
	case key == "apiCall" && part["service"] != nil:
		return "Kyverno would call the service of its apiCall", true
	case key == "context" && part["imageRegistry"] != nil:
		return callsRegistry + " for its imageRegistry context", true
	case len(images) > 0:
		return callsRegistry + " for its verifyImages rule", true
	case key == "validate" && part["manifests"] != nil:
		return "Kyverno would call a signature log for its manifests rule", true
	case generating && part["kind"] != nil && (part["data"] != nil || part["clone"] != nil):
		content := map[string]any{}
		if data, ok := part["data"].(map[string]any); ok {
			maps.Copy(content, data)
		}
		content["apiVersion"], content["kind"] = part["apiVersion"], part["kind"]
		inner := &unstructured.Unstructured{Object: content}
		if reason, found := Outside(inner); found {
			return fmt.Sprintf("it generates a %s, and %s", inner.GetKind(), reason), true
		}
	}
	return "", false
}

var kyvernoKind = regexp.MustCompile(`(?i)^([a-z]*(pol|policy|policies)|polex|gctxentry|globalcontextentr(y|ies))(\..*)?$`)

// patchOutside is [Outside] for a patch, whose kind is known only by its spelling.
func patchOutside(ref Ref, patch map[string]any) (string, bool) {
	for _, c := range callers {
		singular := strings.ToLower(c.kind)
		names := append([]string{singular, singular + "s", strings.TrimSuffix(singular, "y") + "ies"}, c.short...)
		if ref.is(c.group, names...) && c.setIn(patch) {
			return c.reason, true
		}
	}
	if kyvernoKind.MatchString(ref.Kind) {
		return kyvernoCall(patch["spec"], "spec", false)
	}
	return carriedCall(patch)
}

// OutsideTopology is [Outside] for a topology.
func OutsideTopology(topology clusters.Topology) (reason string, found bool) {
	var config struct{ Extenders []json.RawMessage }
	if json.Unmarshal(topology.Kubernetes.SchedulerConfig, &config) == nil && len(config.Extenders) > 0 {
		return "the scheduler would call its extenders", true
	}
	return "", false
}

// refuseOutside turns what one of the Outside functions found into an error, unless it is allowed.
func (o Options) refuseOutside(what, reason string, found bool) error {
	if !found || o.AllowOutside {
		return nil
	}
	return fmt.Errorf("%s reaches outside the run: %s; remove it, or pass --allow-outside", what, reason)
}

func (o Options) checkApplied(scenario *Scenario) Errors {
	var errs Errors
	for _, step := range scenario.Steps {
		apply, _ := step.Action.(Apply)
		for _, object := range apply.Objects {
			errs.Add(object.Source, o.checkOutside(object, scenario.Topology))
		}
	}
	return errs
}

// CheckObject gives an object that a chart renders during a step the checks that [Load] gives the others.
func (o Options) CheckObject(object Object, topology clusters.Topology, step *Step) error {
	return cmp.Or(o.checkOutside(object, topology), step.checkReplicasOf(object))
}

func (o Options) checkOutside(object Object, topology clusters.Topology) error {
	reason, found := Outside(object.Unstructured)
	if !found || o.AllowOutside {
		return nil
	}
	_, assumable := assume.WithoutCalls(object.Unstructured)
	if assumable && topology.Assumes(clusters.AssumeWebhooks) {
		return nil
	}
	if assumable {
		return fmt.Errorf("%s %s reaches outside the run: %s; add %s, or pass --allow-outside",
			object.GetKind(), object.GetName(), reason, assume.Written(clusters.AssumeWebhooks))
	}
	return o.refuseOutside(object.GetKind()+" "+object.GetName(), reason, found)
}
