package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	k8sjson "k8s.io/apimachinery/pkg/util/json"
	kubectl "sigs.k8s.io/yaml"

	"github.com/landfall/landfall/internal/manifest"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

// places lists name@file:line for each object.
func places(set manifest.Set) string {
	var list []string
	for _, object := range set.Objects {
		list = append(list, object.GetName()+"@"+object.Source.String())
	}
	return strings.Join(list, " ")
}

// inFolder writes files into a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := configMap("a") + "---\n" + configMap("b")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	object := `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"x":"\ud83d\ude00\/"}}`
	for text, want := range map[string]string{
		clean:                                   "a@f:1 b@f:5",
		"\ufeff" + clean:                        "a@f:1 b@f:5",
		utf16:                                   "a@f:1 b@f:5",
		strings.ReplaceAll(clean, "\n", "\r\n"): "a@f:1 b@f:5",
		"---\n# none\n---\n" + clean + "---\n":  "a@f:4 b@f:8",
		"\ufeff\n" + object + "\n\t" + object:   "a@f:2 a@f:3",
		"kind: List\nitems:\n- " + strings.ReplaceAll(configMap("a"), "\n", "\n  "):      "a@f:3",
		"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}":                   "a@f:4",
		"{apiVersion: a.io/v1, kind: AllowList, metadata: {name: a}, spec: {items: []}}": "a@f:1",
		"": "",
	} {
		set, err := manifest.ParseObjects("f", []byte(text))
		if got := places(set); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

// agreesWithKubectl compares the first document with what kubectl's own libraries make of it.
func agreesWithKubectl(t *testing.T, text string) {
	t.Helper()
	roots, err := manifest.Parse("f", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	got, err := roots[0].JSON()
	converted, theirs := kubectl.YAMLToJSON([]byte(text))
	var want any
	if err := errors.Join(err, theirs, k8sjson.Unmarshal(converted, &want)); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%q: %s", text, diff)
	}
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	for scalar := range strings.SplitSeq(`yes|No|ON|off|y|n|"yes"|'on'|!!str on|!!bool yes|True|tRUE|0644|0o644|089|0x1F|0b11|-0b11|1_000|+1|1.0|1.30|1e3|1e30|.5|`+
		`1:30|2024-01-02|2024-01-02T03:04:05Z|9223372036854775807|9223372036854775808|!!float 1|!!binary aGk=|!own x|=|500m|1.2.3`, "|") {
		agreesWithKubectl(t, "value: "+scalar)
		if !strings.HasPrefix(scalar, "92") {
			agreesWithKubectl(t, scalar+": key")
		}
	}
	agreesWithKubectl(t, "a: ~\nb:\nc: |\n  on\nd: >-\n  1\ne: <<")
	agreesWithKubectl(t, "a: &a {p: 1, q: 1}\nb: &b {<<: *a, q: 2, r: 2}\nc: {s: 3, <<: [*b, {r: 9, t: 9}], p: 3}\nd: [*a]")
}

func TestBadInput(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	deep := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	for _, test := range [][2]string{
		{"a: 1\nb: 2\na: 3", `f:3: key "a" is repeated, on lines 1 and 3`},
		{"{\"a\": 1,\n\"a\": 2}", `f:2: key "a" is repeated, on lines 1 and 2`},
		{"on: 1\nyes: 2", `f:2: key "true" is repeated`},
		{"a: &a {x: 1}\nb:\n  x: 2\n  <<: *a", `f:4: key "x" on line 3 is set again`},
		{"<<: 1", `f:1: << takes a map`},
		{"a: 1\nb: {{ .Values.x }}", `f:2: a key must be text`},
		{"~: 1", `f:1: a key must not be null`},
		{"a: &a [*a]", `f:1: an alias is inside`},
		{bomb, `f:7: aliases expand to more than the limit`},
		{deep(300, ""), `f:1: nested deeper`},
		{deep(20000, ""), `f:1: nested deeper`},
		{"a: &a " + deep(150, "") + "\nb: " + deep(150, "*a"), `f:2: nested deeper`},
		{"a:\n\u00a0\u00a0b: 1", `f:2: the line is indented with non-breaking spaces`},
		{"a:\u00a01\nb: 2", `f:2: not valid YAML: mapping values are not allowed in this context; line 1 has a non-breaking space`},
		{"a:\n\tb: 1", `f:2: not valid YAML`},
		{"a: 1\nb: 2\nc: [1, 2\nd: 4", `f:3: not valid YAML`},
		{"a: 1\nb: caf\xe9 x", `f:2: not valid YAML: the text is not UTF-8`},
		{"a: 1\nb: \x00", `f:2: not valid YAML: control characters`},
		{"a: 1\nb: *hunter2", `f:2: not valid YAML: an alias names no anchor`},
		{"a: !!int hunter2", `f:1: the value is not a valid !!int`},
		{"a: .inf", `f:1: the value is read as a number`},
		{"hunter2", `f:1: expected a Kubernetes object, found a single value`},
		{"kind: List\nitems: hunter2", `f:2: items must be a list`},
		{"kind: Pod\nmetadata: {name: a}", `f:1: the object has no apiVersion`},
		{"apiVersion: v1\nmetadata: {name: a}", `f:1: the object has no kind`},
		{"apiVersion: v1\nkind: Pod", `f:1: the object has no metadata.name`},
		{"apiVersion: a/b/c\nkind: Pod\nmetadata: {name: a}", `f:1: apiVersion "a/b/c" is not`},
		{configMap("a, namespace: no"), `f:1: metadata.namespace must be text`},
		{configMap("a, labels: {tier: 1}"), `f:1: metadata.labels: the value of "tier" must be text`},
		{"apiVersion: landfall.test/v1\nkind: Topology", `f:1: a Topology is not a Kubernetes object`},
	} {
		_, err := manifest.ParseObjects("f", []byte(test[0]))
		var errs manifest.Errors
		if !errors.As(err, &errs) || len(errs) != 1 || !strings.HasPrefix(err.Error(), test[1]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %s", test[0], err, test[1])
		}
	}
}

func TestAnErrorIsOneLineOfText(t *testing.T) {
	if got, want := (manifest.Error{Message: "a\n\x1b[2J \"b\""}).Error(), `a\n\x1b[2J "b"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	inFolder(t, map[string]string{"f": ""})
	if err := os.Truncate("f", 1<<30); err != nil {
		t.Fatal(err)
	}
	if _, err := manifest.Read("f"); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Error(err)
	}
}

func TestFolder(t *testing.T) {
	inFolder(t, map[string]string{
		"d/b.yml": configMap("b"), "d/a.yaml": configMap("a"), "d/README.md": "{", "d/.#a.yaml": "{", "d/sub/c.yaml": configMap("c"),
		"d/hooks.yaml": configMap("test, annotations: {helm.sh/hook: test}") + "---\n" + configMap("both, annotations: {helm.sh/hook: 'pre-install, test'}"),
	})
	set, err := manifest.Read("d")
	if got, want := places(set), "a@d/a.yaml:1 b@d/b.yml:1 both@d/hooks.yaml:5 c@d/sub/c.yaml:1"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if notes := fmt.Sprint(set.Notes); !strings.Contains(notes, "ConfigMap test, a Helm test hook") {
		t.Errorf("notes: %s", notes)
	}
	if len(set.Files) != 6 {
		t.Errorf("want two folders and four files, got %v", set.Files)
	}
}

func FuzzParseObjects(f *testing.F) {
	f.Add(configMap("a") + "data: &d {a: on, <<: {b: 0644}}\nmore: [*d]\n---\nkind: List\nitems: []")
	f.Add(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"n":[1.5,null,true]}`)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := manifest.ParseObjects("f", []byte(text))
		var errs manifest.Errors
		if err != nil && (!errors.As(err, &errs) || errs[0].Source.Line < 1) {
			t.Fatalf("an error without a line: %v", err)
		}
		for _, object := range set.Objects {
			if _, err := json.Marshal(object.DeepCopy().Object); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkParseObjects(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		data := []byte(strings.Repeat(configMap("a, labels: {app: web}")+"data: {a: b, c: d}\n---\n", n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := manifest.ParseObjects("f", data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
