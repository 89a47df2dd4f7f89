package explain

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

const podSecurity = "pod-security.kubernetes.io/"

// Enforce turns each policy of the scenario that only audits or warns into one that denies, and notes that it did.
func Enforce(s *scenario.Scenario) {
	for _, source := range edit(s, enforce) {
		s.Notes = append(s.Notes, result.Note{Source: source, Message: "this only audits or warns, and was tried as if it were enforced"})
	}
}

func enforce(object scenario.Object) bool {
	switch kind := object.GroupVersionKind(); {
	case kind.Group == "kyverno.io" && (kind.Kind == "ClusterPolicy" || kind.Kind == "Policy"):
		return enforceRules(object.Object)
	case isBinding(object) || kind.Group == "policies.kyverno.io" && strings.HasSuffix(kind.Kind, "ValidatingPolicy"):
		actions, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "validationActions")
		return len(actions) > 0 && !slices.Contains(actions, "Deny") && setActions(object, "Deny")
	case isNamespace(object):
		warned := raiseLevel(object, "enforce", "warn")
		return raiseLevel(object, "enforce", "audit") || warned
	}
	return false
}

// HearAudits makes the API server's own policies warn where they only audit, since nobody reads its audit log here.
func HearAudits(s *scenario.Scenario) {
	edit(s, func(object scenario.Object) bool {
		actions, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "validationActions")
		if isBinding(object) && len(actions) > 0 && !slices.Contains(actions, "Deny") {
			const unheard = "this binding denies nothing: whether the Pods that controllers create violate its policy shows only with --enforce"
			s.Notes = append(s.Notes, result.Note{Source: object.Source, Message: unheard})
			return setActions(object, "Audit", "Warn")
		}
		return isNamespace(object) && raiseLevel(object, "warn", "audit")
	})
}

// edit replaces the objects that change, and says where they are written. It edits copies, since a
// chart is rendered again and keeps only the objects that differ from its own.
func edit(s *scenario.Scenario, change func(scenario.Object) bool) (changed []result.Position) {
	objects := applied(s)
	for i, object := range objects {
		object.Unstructured = object.DeepCopy()
		if change(object) {
			objects[i], changed = object, append(changed, object.Source)
		}
	}
	return changed
}

func applied(s *scenario.Scenario) []scenario.Object {
	apply, _ := s.Steps[0].Action.(scenario.Apply)
	return apply.Objects
}

func isBinding(object scenario.Object) bool {
	return object.GroupVersionKind().Group == "admissionregistration.k8s.io" && object.GetKind() == "ValidatingAdmissionPolicyBinding"
}

func isNamespace(object scenario.Object) bool {
	return object.GroupVersionKind().Group == "" && object.GetKind() == "Namespace"
}

func setActions(object scenario.Object, actions ...string) bool {
	return unstructured.SetNestedStringSlice(object.Object, actions, "spec", "validationActions") == nil
}

// raiseLevel gives one mode of Pod Security the level of another, if that is stricter.
func raiseLevel(namespace scenario.Object, mode, to string) bool {
	levels, labels := []string{"baseline", "restricted"}, namespace.GetLabels()
	if slices.Index(levels, labels[podSecurity+to]) <= slices.Index(levels, labels[podSecurity+mode]) {
		return false
	}
	labels[podSecurity+mode] = labels[podSecurity+to]
	delete(labels, podSecurity+mode+"-version")
	if version, pinned := labels[podSecurity+to+"-version"]; pinned {
		labels[podSecurity+mode+"-version"] = version
	}
	namespace.SetLabels(labels)
	return true
}

// enforceRules edits a Policy or ClusterPolicy. A rule's action wins over the policy's, and Audit is the default.
func enforceRules(policy map[string]any) (changed bool) {
	spec, _ := policy["spec"].(map[string]any)
	enforced := func(action any) bool { return action == "Enforce" || action == "enforce" }
	dropOverrides := func(holder map[string]any, key string) {
		audits := slices.ContainsFunc(objectsIn(holder[key]), func(override map[string]any) bool { return !enforced(override["action"]) })
		changed = changed || audits
		delete(holder, key)
	}
	for _, rule := range objectsIn(spec["rules"]) {
		for _, check := range append(objectsIn([]any{rule["validate"]}), objectsIn(rule["verifyImages"])...) {
			dropOverrides(check, "failureActionOverrides")
			if !enforced(check["failureAction"]) && (check["failureAction"] != nil || !enforced(spec["validationFailureAction"])) {
				check["failureAction"], changed = "Enforce", true
			}
		}
	}
	dropOverrides(spec, "validationFailureActionOverrides")
	return changed
}

func objectsIn(list any) (objects []map[string]any) {
	items, _ := list.([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

var (
	policyWarning      = regexp.MustCompile(`(?s)^Validation failed for ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)': (.*)`)
	podSecurityWarning = regexp.MustCompile(`(?s)^would violate (PodSecurity) "([a-z]+):[^"]*": (.*)`)
)

// asReports turns the API server's warnings of violations into entries like Kyverno's, so that all count alike.
func asReports(o *result.Observation) {
	for i := range o.Requests {
		request := &o.Requests[i]
		cluster := o.Cluster(request.Cluster)
		request.Warnings = slices.DeleteFunc(slices.Clone(request.Warnings), func(warning string) bool {
			found := append(policyWarning.FindStringSubmatch(warning), podSecurityWarning.FindStringSubmatch(warning)...)
			if len(found) == 0 || request.Verdict != result.Admitted {
				return false
			}
			entry := result.PolicyResult{Object: request.Object, Policy: found[1], Rule: found[2], Result: "fail", Message: found[3]}
			cluster.Reports = append(cluster.Reports, entry)
			return true
		})
	}
}
