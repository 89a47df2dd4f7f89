package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutsideAddressesNeedTheFlag(t *testing.T) {
	object := func(apiVersion, kind, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x}, spec: {%s}}", apiVersion, kind, spec)
	}
	apply := func(apiVersion, kind, spec string) string { return "apply: [" + object(apiVersion, kind, spec) + "]" }
	rule := func(body string) string { return apply("kyverno.io/v1", "ClusterPolicy", "rules: [{"+body+"}]") }
	cel := func(expression string) string {
		return apply("policies.kyverno.io/v1", "ValidatingPolicy", "variables: [{expression: '"+expression+"'}]")
	}
	const admission = "admissionregistration.k8s.io/v1"
	webhook := object(admission, "MutatingWebhookConfiguration", "")
	for step, outside := range map[string]bool{
		apply(admission, "ValidatingWebhookConfiguration", ""):                                          true,
		apply(admission, "ValidatingAdmissionPolicy", ""):                                               false,
		apply("apiregistration.k8s.io/v1", "APIService", "service: {name: a}"):                          true,
		apply("apiregistration.k8s.io/v1", "APIService", "group: a"):                                    false,
		apply("apiextensions.k8s.io/v1", "CustomResourceDefinition", "conversion: {webhook: {}}"):       true,
		apply("apiextensions.k8s.io/v1", "CustomResourceDefinition", "conversion: {strategy: None}"):    false,
		apply("cluster.karmada.io/v1alpha1", "Cluster", ""):                                             true,
		apply("db.example.com/v1", "Cluster", ""):                                                       false,
		apply("config.karmada.io/v1alpha1", "ResourceInterpreterWebhookConfiguration", ""):              true,
		apply("work.karmada.io/v1alpha1", "Work", "workload: {manifests: ["+webhook+"]}"):               true,
		apply("work.karmada.io/v1alpha1", "Work", "workload: {manifests: ["+pod+"]}"):                   false,
		apply("policies.kyverno.io/v1", "ImageValidatingPolicy", ""):                                    true,
		apply("kyverno.io/v2", "GlobalContextEntry", "apiCall: {service: {url: a}}"):                    true,
		rule("context: [{apiCall: {service: {url: a}}}]"):                                               true,
		rule("context: [{apiCall: {urlPath: /api}}]"):                                                   false,
		rule("validate: {foreach: [{context: [{imageRegistry: {reference: a}}]}]}"):                     true,
		rule("verifyImages: [{}]"):                                                                      true,
		rule("validate: {manifests: {}}"):                                                               true,
		rule("validate: {message: 'no http.Get(a)', pattern: {verifyImages: [{}]}}"):                    false,
		rule("generate: {apiVersion: " + admission + ", kind: MutatingWebhookConfiguration, data: {}}"): true,
		rule("generate: {apiVersion: v1, kind: ConfigMap, data: {}}"):                                   false,
		cel(`http.Get("a")`):          true,
		cel(`image.GetMetadata("a")`): true,
		cel(`image("a").registry()`):  false,
		"patch: {validatingwebhookconfigurations.v1.admissionregistration.k8s.io/a: {webhooks: [{}]}}": true,
		"patch: {crd/a: {spec: {conversion: {webhook: {}}}}}":                                          true,
		"patch: {cluster/east: {spec: {apiEndpoint: a}}}":                                              true,
		"patch: {cluster/east: {spec: {region: a}}}":                                                   false,
		"patch: {cpol/a: {spec: {rules: [{verifyImages: [{}]}]}}}":                                     true,
	} {
		content := text("s", "{kyverno: {}, members: [{name: east}]}", step, holds)
		if _, err := read(content, Options{}); outside != (err != nil) || outside && !strings.Contains(err.Error(), "--allow-outside") {
			t.Errorf("%s: got %v, want refused=%v", step, err, outside)
		}
		if _, err := read(content, Options{AllowOutside: true}); err != nil {
			t.Errorf("%s, allowed: %v", step, err)
		}
	}

	inFolder(t, map[string]string{"hook.yaml": webhook})
	if _, _, err := LoadObjects([]string{"."}, Options{}); err == nil || !strings.HasPrefix(err.Error(), "hook.yaml:1: ") {
		t.Errorf("LoadObjects: %v", err)
	}
	if objects, _, err := LoadObjects([]string{"."}, Options{AllowOutside: true}); err != nil || len(objects) != 1 {
		t.Errorf("LoadObjects, allowed: %v, %v", objects, err)
	}
}
