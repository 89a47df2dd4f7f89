// Package kyvernoapi has the facts about Kyverno's API that both the clusters and the harness need.
package kyvernoapi

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	ruleGroup = "kyverno.io"
	celGroup  = "policies.kyverno.io"
	// EphemeralGroup has the reports that Kyverno writes at once, and later gathers into PolicyReports.
	EphemeralGroup = "reports.kyverno.io"
	// ReportGroup has PolicyReports.
	ReportGroup = "wgpolicyk8s.io"
)

// Policies are the resources of the policies that Kyverno reports on. Those whose change starts a
// background scan come first.
var Policies = []schema.GroupResource{
	{Group: ruleGroup, Resource: "clusterpolicies"}, {Group: ruleGroup, Resource: "policies"},
	{Group: celGroup, Resource: "validatingpolicies"}, {Group: celGroup, Resource: "namespacedvalidatingpolicies"},
	{Group: celGroup, Resource: "mutatingpolicies"}, {Group: celGroup, Resource: "namespacedmutatingpolicies"},
	{Group: celGroup, Resource: "imagevalidatingpolicies"}, {Group: celGroup, Resource: "namespacedimagevalidatingpolicies"},
	{Group: "admissionregistration.k8s.io", Resource: "validatingadmissionpolicies"},
	{Group: celGroup, Resource: "generatingpolicies"}, {Group: celGroup, Resource: "namespacedgeneratingpolicies"},
}

// Reports are the resources that hold Kyverno's results, the gathered ones first.
var Reports = []schema.GroupResource{
	{Group: ReportGroup, Resource: "policyreports"}, {Group: ReportGroup, Resource: "clusterpolicyreports"},
	{Group: EphemeralGroup, Resource: "ephemeralreports"}, {Group: EphemeralGroup, Resource: "clusterephemeralreports"},
}

// ActsInBackground reports whether the object is a policy that generates objects or mutates existing ones.
func ActsInBackground(object *unstructured.Unstructured) bool {
	switch kind := object.GroupVersionKind(); kind.Group {
	case celGroup:
		existing, _, _ := unstructured.NestedBool(object.Object, "spec", "evaluation", "mutateExisting", "enabled")
		return strings.HasSuffix(kind.Kind, "GeneratingPolicy") || existing || has(object.Object, "spec", "targetMatchConstraints")
	case ruleGroup:
		return slices.ContainsFunc(rules(object, "spec", "rules"), func(rule map[string]any) bool {
			return has(rule, "generate") || has(rule, "mutate", "targets")
		})
	}
	return false
}

// RuleNames lists the rules of a Policy or ClusterPolicy, with those that Kyverno generated for
// controllers. A policy of any other kind is one rule with no name.
func RuleNames(object metav1.Object) (names []string) {
	policy, ok := object.(*unstructured.Unstructured)
	if !ok || policy.GroupVersionKind().Group != ruleGroup {
		return []string{""}
	}
	for _, rule := range append(rules(policy, "spec", "rules"), rules(policy, "status", "autogen", "rules")...) {
		name, _ := rule["name"].(string)
		names = append(names, name)
	}
	return names
}

// MutateRules lists the rules by which a policy of Kyverno's mutates, named as [RuleNames] has them.
func MutateRules(policy *unstructured.Unstructured) (names []string) {
	switch kind := policy.GroupVersionKind(); {
	case kind.Group == celGroup && strings.HasSuffix(kind.Kind, "MutatingPolicy"):
		return []string{""}
	case kind.Group != ruleGroup:
		return nil
	}
	for _, rule := range append(rules(policy, "spec", "rules"), rules(policy, "status", "autogen", "rules")...) {
		if name, _ := rule["name"].(string); has(rule, "mutate") {
			names = append(names, name)
		}
	}
	return names
}

func rules(policy *unstructured.Unstructured, path ...string) (rules []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(policy.Object, path...)
	list, _ := field.([]any)
	for _, item := range list {
		if rule, ok := item.(map[string]any); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

func has(object map[string]any, path ...string) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return field != nil
}
