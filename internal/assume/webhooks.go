package assume

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Inert is an object that names a Service, in a form for which the API server never calls that.
type Inert struct {
	*unstructured.Unstructured
	// DryRun is set if no stored form would do, so that the object is only put to admission.
	DryRun bool
}

// WithoutCalls reports false for an object that names no Service, or that names a URL as well.
func WithoutCalls(object *unstructured.Unstructured) (Inert, bool) {
	switch object.GroupVersionKind().GroupKind().String() {
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return neverMatching(object)
	case "CustomResourceDefinition.apiextensions.k8s.io":
		if !namesService(object.Object, "spec", "conversion", "webhook", "clientConfig") {
			return Inert{}, false
		}
		object = object.DeepCopy()
		err := unstructured.SetNestedField(object.Object, map[string]any{"strategy": "None"}, "spec", "conversion")
		return Inert{Unstructured: object}, err == nil
	case "APIService.apiregistration.k8s.io":
		// A stored one that does not answer breaks discovery, and with it the deletion of namespaces.
		return Inert{Unstructured: object, DryRun: true}, namesService(object.Object, "spec")
	}
	return Inert{}, false
}

func namesService(content map[string]any, path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	client, _ := value.(map[string]any)
	return client["service"] != nil && client["url"] == nil
}

func neverMatching(configuration *unstructured.Unstructured) (Inert, bool) {
	configuration = configuration.DeepCopy()
	webhooks := mapsAt(configuration.Object, "webhooks")
	if slices.ContainsFunc(webhooks, func(webhook map[string]any) bool { return !namesService(webhook, "clientConfig") }) {
		return Inert{}, false
	}
	for _, webhook := range webhooks {
		conditions, _ := webhook["matchConditions"].([]any)
		webhook["matchConditions"] = append(conditions, map[string]any{"name": "landfall.test/assumed", "expression": "false"})
	}
	return Inert{Unstructured: configuration}, true
}
