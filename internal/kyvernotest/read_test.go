package kyvernotest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/scenario"
)

const (
	inputs = "policies: [policies.yaml]\nresources: [resources.yaml]\n"
	simple = inputs + "results: [{policy: teams, rule: known, resources: [owned], result: pass}]\n"
)

// parse reads a test file that is beside the policies and resources of testdata/values.
func parse(text string) ([]*scenario.Scenario, error) {
	return scenario.Parse("testdata/values/kyverno-test.yaml", []byte(text), Enable(scenario.Options{}))
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		simple + "variabels: x":               `:4: unknown field "variabels"`,
		simple + "exceptions: x":              ":4: exceptions cannot hold this string",
		simple + "kind: Values":               `:4: expected kind Test, found "Values"`,
		simple + "userinfo: x":                ":4: cannot read testdata/values/x",
		simple + "userinfo: values.yaml":      `values.yaml:3: unknown field "namespaceSelector"`,
		"- a":                                 ":1: expected a map, found a list",
		inputs + "results:\n- {result: pass}": ":4: the result names no policy",
		inputs + "results:\n- policy: teams\n  result: passed":               ":5: result must be pass, fail",
		inputs + "results:\n- policy: teams\n  reslut: pass":                 `:5: unknown field "reslut"`,
		inputs + "results:\n- {policy: teams, result: pass, operation: PUT}": ":4: operation must be CREATE",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestWhatIsSkipped(t *testing.T) {
	mock := func(values string) string { return simple + "values: {globalValues: {" + values + "}}" }
	for text, want := range map[string]string{
		simple: "",
		mock("request.namespace: shop, request.object.metadata.name: owned, roster.data.lead: a"): "",
		mock("request.object.metadata.name: other"):                                               "mocks request.object.metadata.name",
		mock("request.operation: CONNECT"):                                                        "mocks request.operation",
		mock("request.userInfo.username: a"):                                                      "mocks request.userInfo.username",
		mock("roster.data.lead: 1"):                                                               "mocks roster.data.lead",
		simple + "apiCallResponses: [{urlPath: /api}]":                                            "mocks API calls",
		simple + "exceptions: ['https://example.test/x.yaml']":                                    "fetches nothing",
		simple + "values: {subresources: [{subresource: {name: pods/x, kind: Pod}}]}":             "the subresource pods/x",
		strings.Replace(simple, "owned", "a.json", 1) + "jsonPayloads: [a.json]":                  "a payload",
	} {
		scenarios, err := parse(text)
		if err != nil {
			t.Fatal(err)
		}
		check := scenarios[0].Driver.(*test).expectations[0].check
		if !strings.Contains(check.Skipped, want) || (check.Skipped == "") != (want == "") || check.Failed() {
			t.Errorf("%s\n got: %+v\nwant: %q", text, check, want)
		}
	}
}

func TestOneConfigMapCannotHoldTwoValues(t *testing.T) {
	scenarios, err := parse(inputs + `results: [{policy: teams, rule: known, resources: [owned, stray], result: pass}]
values: {policies: [{name: teams, resources: [{name: owned, values: {roster.data.lead: a}}, {name: stray, values: {roster.data.lead: b}}]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if e := scenarios[0].Driver.(*test).expectations; !e[0].open() || e[1].check.Skipped == "" {
		t.Errorf("got %+v and %+v, want only the second skipped", e[0].check, e[1].check)
	}
}

func TestAllowOutside(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		scenarios, err := scenario.Load([]string{"testdata/mocked"}, Enable(scenario.Options{AllowOutside: allowed}))
		if err != nil {
			t.Fatal(err)
		}
		file := scenarios[0].Driver.(*test)
		sent := slices.ContainsFunc(file.Fixtures(), func(object scenario.Object) bool { return object.GetName() == "signed" })
		if open := file.expectations[0].open(); open != allowed || sent != allowed {
			t.Errorf("allowed %t: the result is open: %t, the policy is sent: %t", allowed, open, sent)
		}
	}
}

func TestNamesAndLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "apiVersion: cli.kyverno.io/v1alpha1\r\nmetadata: {name: same, labels: {area: x}}\r\nresults: [{policy: p, result: pass}]\r\n"
	for path, content := range map[string]string{
		"a/.kyverno-test/kyverno-test.yaml": text, "b/kyverno-test.yml": text + "---\n" + text, "b/other.yaml": text, "c/named.yaml": "\ufeff" + text,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	named, _ := filepath.Abs("c/named.yaml")
	scenarios, err := scenario.Load([]string{"a", "b", named}, Enable(scenario.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range scenarios {
		if names = append(names, s.Name); !maps.Equal(s.Labels, map[string]string{"area": "x", "format": "kyverno-test"}) {
			t.Errorf("%s has the labels %v", s.Name, s.Labels)
		}
	}
	if diff := cmp.Diff([]string{"a/.kyverno-test/kyverno-test.yaml", "b/kyverno-test.yml:1", "b/kyverno-test.yml:5", "c/named.yaml"}, names); diff != "" {
		t.Error(diff)
	}
}

func TestAnEarlyDefaultStandsOnlyWhereTheFileIsSilent(t *testing.T) {
	want, have := fields{".pull\x00": `"IfNotPresent"`}, fields{".pull\x00": `"Always"`}
	if got := contrast(want, have, fields{}, have, false); len(got) != 0 {
		t.Errorf("silent: %+v", got)
	}
	if got := contrast(want, have, want, have, false); len(got) != 1 || got[0].Why == "" {
		t.Errorf("stated: %+v", got)
	}
	if got := contrast(want, have, fields{}, nil, false); len(got) != 1 {
		t.Errorf("set by the policy: %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	text, err := os.ReadFile("testdata/values/kyverno-test.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(text))
	f.Add(inputs + "results: [{policy: teams, resourceSpecs: [{name: toy}], patchedResources: resources.yaml, result: skip}]")
	path := regexp.MustCompile(`\.\.|\\|!|(^|[^a-z])/`)
	f.Fuzz(func(t *testing.T, content string) {
		if path.MatchString(content) {
			t.Skip("it may name a file outside the package")
		}
		scenarios, _ := parse(content)
		for _, s := range scenarios {
			if len(s.Driver.(*test).expectations) == 0 {
				t.Error("a test with no expectation was accepted")
			}
		}
	})
}
