package coverage

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/locate"
	"github.com/landfall/landfall/internal/manifest"
)

// A comment in testdata that starts with => lists the changes that are due at its line.
func TestMutantsAreThoseThatTheFixturesMark(t *testing.T) {
	var got, want []string
	files, _ := filepath.Glob("testdata/rules/*.yaml")
	overlay, _ := filepath.Glob("testdata/rules/*/*.yaml")
	for _, file := range append(files, overlay...) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(data), "\n") {
			for _, description := range strings.Split(line, " => ")[1:] {
				want = append(want, result.Position{File: file, Line: i + 1}.String()+" "+description)
			}
		}
	}
	var objects []scenario.Object
	var read []string
	for _, path := range append(files, "testdata/rules/overlay") {
		set, err := manifest.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range set.Objects {
			objects, read = append(objects, scenario.Object(object)), append(read, set.Files...)
		}
	}
	places := locate.Locator{}
	for _, object := range objects {
		original := object.DeepCopy()
		forms := map[string]bool{}
		for _, m := range mutationsOf(object.Unstructured) {
			got = append(got, places.Locate(object, m.at, read).String()+" "+m.description)
			changed := m.apply(object.Unstructured)
			form, _ := json.Marshal(changed)
			if reflect.DeepEqual(changed, original) || forms[string(form)] || !reflect.DeepEqual(object.Unstructured, original) {
				t.Errorf("%s: changes nothing, repeats another, or changes the original", m.description)
			}
			forms[string(form)] = true
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" || len(want) == 0 {
		t.Error(diff)
	}
}

func TestFates(t *testing.T) {
	set, err := manifest.Read("testdata/rules/kyverno.yaml")
	if err != nil {
		t.Fatal(err)
	}
	policy := scenario.Object(set.Objects[0])
	outcome := func(status result.Status, verdict result.Verdict) result.Scenario {
		id := result.ObjectID{Group: "kyverno.io", Kind: policy.GetKind(), Name: policy.GetName()}
		seen := &result.Observation{Requests: []result.Request{{Object: id, Source: policy.Source, Verdict: verdict}}}
		return result.Scenario{Status: status, Steps: []result.Step{{Observation: seen}}}
	}
	steps := []scenario.Step{{Action: scenario.Apply{Objects: []scenario.Object{policy}}}}
	both := []*scenario.Scenario{{Name: "first", Steps: steps}, {Name: "second", Steps: steps}}
	passed, failed := outcome(result.Passed, result.Admitted), outcome(result.Failed, result.Admitted)
	malformed := outcome(result.Failed, result.Denied)
	if mutants := plan(both[:1], []result.Scenario{outcome(result.Passed, result.Denied)}); len(mutants) > 0 {
		t.Errorf("a refused policy has %d mutants", len(mutants))
	}
	for _, c := range []struct {
		outcomes []result.Scenario
		want     result.Fate
	}{
		{[]result.Scenario{failed}, result.MutantCaught},
		{[]result.Scenario{passed, failed}, result.MutantCaught},
		{[]result.Scenario{passed, passed}, result.MutantSurvived},
		{[]result.Scenario{passed, malformed}, result.MutantSurvived},
		{[]result.Scenario{malformed, outcome(result.Failed, result.Invalid)}, result.MutantInvalid},
		{[]result.Scenario{{Status: result.Errored}}, result.MutantErrored},
	} {
		baseline := []result.Scenario{passed, passed}
		count := &tally{mutants: plan(both, baseline)[:1], trials: map[string]*trial{}, left: map[*mutant]int{}}
		ran := 0
		for _, s := range count.queue(both, baseline) {
			if !count.isDecided(s) {
				next := c.outcomes[ran]
				next.Name, ran = s.Name, ran+1
				count.note(next)
			}
		}
		if got := count.mutants[0].Fate; got != c.want || ran != len(c.outcomes) {
			t.Errorf("got %s after %d runs, want %s after %d", got, ran, c.want, len(c.outcomes))
		}
	}
}
