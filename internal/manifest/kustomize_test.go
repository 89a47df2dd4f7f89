package manifest_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/manifest"
)

func TestKustomization(t *testing.T) {
	inFolder(t, map[string]string{
		"base/kustomization.yaml": "resources: [maps.yaml]",
		"base/maps.yaml":          configMap("a") + "---\n" + configMap("ab"),
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: x-\ncommonAnnotations: {path: 'https://example.com'}\n" +
			"configMapGenerator: [{name: made, files: [app.conf], literals: ['url=https://example.com'], options: {disableNameSuffixHash: true}}]",
		"prod/app.conf": "{ not: yaml",
	})
	for _, path := range []string{"prod", "prod/kustomization.yaml"} {
		set, err := manifest.Read(path)
		if got, want := places(set), "x-a@base/maps.yaml:1 x-ab@base/maps.yaml:5 x-made@prod/kustomization.yaml:4"; got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		for _, name := range []string{"base/maps.yaml", "base/kustomization.yaml", "prod/app.conf"} {
			if !slices.ContainsFunc(set.Files, func(file string) bool { return filepath.IsAbs(file) && strings.HasSuffix(file, name) }) {
				t.Errorf("%s is not among %v", name, set.Files)
			}
		}
	}
}

func TestBadKustomization(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	plugin := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '" + server.URL + "/p'}"
	for _, test := range [][2]string{
		{"namePrefix: a\nresources: ['" + server.URL + "/a/b']", "kustomization.yaml:2: resources names a remote address"},
		{"Resources: ['" + server.URL + "/a/b']", "names a remote address"},
		{"patches: [{path: '" + server.URL + "/a'}]", "names a remote address"},
		{"configMapGenerator: [{name: a, files: ['k=" + server.URL + "/a']}]", "names a remote address"},
		{"transformers: [plugin.yaml]", "plugin.yaml:1: path names a remote address"},
		{"transformers:\n- |\n  " + plugin, "names a remote address"},
		{"transformers: [exec.yaml]", "external plugins disabled"},
		{"resources: [twice.yaml]", `twice.yaml:4: key "kind" is repeated, on lines 2 and 4`},
		{"resources: [missing.yaml]", "kustomization.yaml:1: kustomize: "},
		{"patches: [{patch: '{kind: Secret, stringData: {a: hunter2}}'}]", "kustomization.yaml:1: kustomize: "},
		{"patches:\n- patch: |\n    stringData:\n      a: |\n        one\n        \"hunter2\"\n", "kustomization.yaml:1: kustomize: "},
		{"patches: [{patch: 'stringData: {a: hunter2'}]", "kustomization.yaml:1: kustomize: "},
		{"patches: [{patch: '[{op: add, path: /data/a, value: hunter2}]'}]", "kustomization.yaml:1: kustomize: "},
		{"patchesStrategicMerge: ['{kind: Secret, data: {a: hunter2}}']", "kustomization.yaml:1: kustomize: "},
		{"secretGenerator: [{name: s, literals: [hunter2]}]", "kustomization.yaml:1: kustomize: "},
	} {
		inFolder(t, map[string]string{
			"kustomization.yaml": test[0], "plugin.yaml": plugin, "twice.yaml": configMap("a") + "kind: Secret",
			"exec.yaml": "{apiVersion: a.io/v1, kind: F, metadata: {name: f, annotations: {config.kubernetes.io/function: 'exec: {path: ./none}'}}}",
		})
		if _, err := manifest.Read("."); err == nil || !strings.Contains(err.Error(), test[1]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", test[0], err, test[1])
		}
	}
}
