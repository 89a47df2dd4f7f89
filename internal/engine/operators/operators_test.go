package operators_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landfall/landfall/internal/engine/operators"
)

func TestWouldMakePods(t *testing.T) {
	object := func(spec string) *unstructured.Unstructured {
		var content map[string]any
		if err := yaml.Unmarshal([]byte("spec: "+spec), &content); err != nil {
			t.Fatal(err)
		}
		return &unstructured.Unstructured{Object: content}
	}
	const withAffinity = "{schema: {openAPIV3Schema: {properties: {spec: {properties: {affinity: {}}}}}}}"
	for _, test := range []struct {
		group, kind, version, spec string
		want                       bool
	}{
		{"argoproj.io", "Application", "{}", "{source: {path: a}}", true},
		{"a.test", "Database", "{}", "{pools: [{resources: {requests: {cpu: 1}}}]}", true},
		{"a.test", "Database", "{subresources: {scale: {}}}", "{}", true},
		{"a.test", "Database", withAffinity, "{}", true},
		{"a.test", "Monitor", "{}", "{selector: {matchLabels: {size: big}}, endpoints: [{port: web}]}", false},
		{"kyverno.io", "ClusterPolicy", "{}", "{pattern: {containers: [{image: a}]}}", false},
	} {
		kind := operators.KindOf(object("{group: " + test.group + ", names: {kind: " + test.kind + "}, versions: [" + test.version + "]}"))
		if got := kind.WouldMakePods(object(test.spec)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
