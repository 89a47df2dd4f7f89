package scenariofile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/scenariofile"
)

const head = "apiVersion: landfall.test/v1\nkind: Scenario\nname: s\ntopology: {nodes: [{name: a}, {name: b}, {name: c}]}\n"

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	all, err := scenario.Parse("s.scenario.yaml", []byte(text), scenario.Options{AllowNoExpectation: true})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return all[0]
}

func rewrite(t *testing.T, from, to string) (string, error) {
	data, err := scenariofile.Rewrite([]byte(from), scenariofile.Revision{Old: parse(t, from), New: parse(t, to)})
	return string(data), err
}

func written(expectations []scenario.Expectation) string {
	return string(scenariofile.Scenario{Steps: []scenariofile.Step{{Expect: expectations}}}.Marshal())
}

// Each second text is both what the first should mean, and how it should then read.
var rewrites = map[string][2]string{
	"a value keeps its comment and its neighbours' spelling": {
		"steps:\n  - expect:\n      - pods:   'deploy/é'  # mine\n\n        running: 5   # five\n        nodes: [ b,a ]\n",
		"steps:\n  - expect:\n      - pods:   'deploy/é'  # mine\n\n        running: 4   # five\n        nodes: [ b,a ]\n",
	},
	"a step is filled in the file's own indentation": {
		"steps:\n- cordon: a # why\n# next\n- cordon: b",
		"steps:\n- cordon: a # why\n  expect:\n  - pods: deploy/web\n    running: 1\n# next\n- cordon: b\n  expect:\n  - pods: deploy/web\n    running: 2",
	},
	"after block text": {
		"steps:\n  - cordon: a\n    name: >-\n      one # two\n      three\n\n",
		"steps:\n  - cordon: a\n    name: >-\n      one # two\n      three\n    expect:\n      - pods: deploy/web\n        running: 1\n\n",
	},
	"after block text that keeps its blank lines": {
		"steps:\n  - cordon: a\n    name: |+\n      one\n\n\n  - cordon: b\n    name: >+\n\n",
		"steps:\n  - cordon: a\n    name: |+\n      one\n\n\n    expect:\n      - pods: deploy/web\n" +
			"  - cordon: b\n    name: >+\n\n    expect:\n      - pods: deploy/web\n",
	},
	"after block text that ends in a line of spaces": {
		"steps:\n  - cordon: a\n    name: |\n      one\n        \n",
		"steps:\n  - cordon: a\n    name: |\n      one\n        \n    expect:\n      - pods: deploy/web\n",
	},
	"after block text with no final line break": {
		"steps:\n  - cordon: a\n    name: |+2 # why\n      one",
		"steps:\n  - cordon: a\n    name: |2- # why\n      one\n    expect:\n      - pods: deploy/web",
	},
	"an empty list": {
		"steps:\n  - expect: []\n    cordon: a\n",
		"steps:\n  - expect:\n      - pods: deploy/web\n    cordon: a\n",
	},
	"a removed field leaves its comment": {
		"steps:\n  - expect:\n      - pods: deploy/web\n        message: \"a # b\"\n        because: [taint] # full\n",
		"steps:\n  - expect:\n      - pods: deploy/web\n        # full\n        running: 2\n",
	},
	"flow style": {
		"steps: [{cordon: a}, {expect: [{message: é, pods: deploy/web, running: 1, because: taint, pending: 1}]}]\n",
		"steps: [{cordon: a, expect: [{pods: deploy/web}]}, {expect: [{pods: deploy/web, running: 3, nodes: [a]}]}]\n",
	},
	"block collections are edited entry by entry": {
		"steps:\n  - expect:\n      - pods: deploy/web\n        perNode:\n          b: 1 # kept\n          a: 1\n        nodes:\n          - a\n          - b # too\n",
		"steps:\n  - expect:\n      - pods: deploy/web\n        perNode:\n          b: 2 # kept\n          c: 1\n        nodes:\n          - b # too\n          - c\n",
	},
	"a value of another shape": {
		"steps:\n  - expect:\n      - pods: deploy/web\n        running:\n          min: 3 # least\n",
		"steps:\n  - expect:\n      - pods: deploy/web\n        running: 2 # least\n",
	},
	"an expectation is added, and the next document is left": {
		"steps:\n  - cordon: a\n    expect:\n      - pods: deploy/web\n---\n" + head + "steps: [{cordon: a}]\n",
		"steps:\n  - cordon: a\n    expect:\n      - pods: deploy/web\n      - admission: node/a\n        verdict: denied\n---\n" + head + "steps: [{cordon: a}]\n",
	},
}

func TestRewriteTouchesOnlyWhatDiffers(t *testing.T) {
	forms := map[string]func(string) string{
		"LF":   func(s string) string { return s },
		"CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return wide
		},
	}
	for name, texts := range rewrites {
		for form, save := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				want := save(head + texts[1])
				got, err := rewrite(t, save(head+texts[0]), want)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Errorf("%v\n%s", err, diff)
				}
			})
		}
	}
}

func TestRewriteRefusesWhatIsShared(t *testing.T) {
	const want = "steps: [{expect: [{pods: deploy/web, running: 1}]}, {expect: [{pods: deploy/web, running: 2}]}]"
	for _, text := range []string{
		"steps: [{expect: &e [{pods: deploy/web, running: 1}]}, {expect: *e}]",
		"steps: [{expect: [&e {pods: deploy/web, running: 2}]}, {expect: [*e]}]",
		"steps: [{expect: [&e {pods: deploy/web, running: 1}]}, {expect: [{<<: *e}]}]",
		"steps: [{expect: [{pods: deploy/web, running: &n 2}]}, {expect: [{pods: deploy/web, running: *n}]}]",
	} {
		if got, err := rewrite(t, head+text, head+want); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Errorf("%s: got %v and\n%s", text, err, got)
		}
	}
}

func TestRewriteMeansTheNewScenarioAndKeepsComments(t *testing.T) {
	values := map[string][]string{
		"running": {"1", "2", "{min: 1}", "{min: 1, max: 3}", "\n          max: 4 #"},
		"nodes":   {"[a]", "[a, b]", "kubernetes.io/os=linux", "\n        - b #\n        - c", "[\n          c, #\n          a\n         ]"},
		"perNode": {"{a: 1}", "{b: 2, c: {max: 1}}", "\n          a: 2 #\n          b: 1"},
		"where":   {"[{nodes: [a], count: 1}]", "\n          - nodes: [a] #\n            count: 2\n          - {nodes: [b], count: 1}"},
		"because": {"taint", "[ports, taint]", "{taint: [a]}"},
		"message": {"plain words", `"a # \" b"`, "'it''s'", "|-\n          block\n          text"},
	}
	document := rapid.Custom(func(t *rapid.T) string {
		var lines []string
		for _, key := range rapid.Permutation([]string{"pods", "running", "nodes", "perNode", "where", "because", "message"}).Draw(t, "keys") {
			if key == "pods" {
				lines = append(lines, "pods: deploy/web #")
			} else if rapid.Bool().Draw(t, "present") {
				lines = append(lines, key+": "+rapid.SampledFrom(values[key]).Draw(t, key))
			}
		}
		text := head + "steps:\n  - expect:\n      - " + strings.Join(lines, "\n        ") + "\n"
		for n := 0; strings.Contains(text, "#\n"); n++ {
			text = strings.Replace(text, "#\n", fmt.Sprintf("# note %d\n", n), 1)
		}
		return text
	})
	// A list of names means the same in any order.
	meaning := func(t *testing.T, text string) string {
		expect := parse(t, text).Steps[0].Expect
		if e, ok := expect[0].(*scenario.ExpectPods); ok {
			slices.SortFunc(e.Because, func(a, b scenario.Because) int { return strings.Compare(string(a.Cause), string(b.Cause)) })
			if e.Nodes != nil {
				slices.Sort(e.Nodes.Names)
			}
		}
		return written(expect)
	}
	for seed := range 500 {
		from, to := document.Example(2*seed), document.Example(2*seed+1)
		got, err := rewrite(t, from, to)
		if err != nil || meaning(t, got) != meaning(t, to) || strings.Count(got, "# note") != strings.Count(from, "# note") {
			t.Fatalf("%v\n%s\nbecame\n%s\nand not\n%s", err, from, got, to)
		}
	}
}
