package harness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

// endings has, for each scenario that passes, what the members hold at the end of each outcome.
var endings = map[string][]string{
	"a-workload-keeps-its-uid": {"web east:1 west:2", "web east:2 west:1"},
	"no-tie":                   {"web east:1 west:1"},
	"static-weights-favour-the-first-name-or-the-last": {"web east:1 south:1", "web south:1 west:1"},
	"equal-regions":                                  {"web east:2 south:2", "web east:2 west:2", "web south:2 west:2"},
	"aggregated-stays-with-its-dependencies":         {"login east settings east web east:3", "login west settings west web west:3"},
	"aggregated-leaves-either-member":                {"web east:1", "web west:1"},
	"objects-with-no-pods":                           {"one east two east", "one east two west", "one west two east", "one west two west"},
	"a-member-that-stops-fitting-has-two-successors": {"web south:2", "web west:2"},
}

// testKarmadaTies shares the fleet of TestKarmada.
func testKarmadaTies(t *testing.T, runner *harness.Runner) {
	scenarios := loadTestdata(t, "karmada/ties.scenario.yaml")
	t.Run(scenarios[0].Name, func(t *testing.T) {
		outcome := runOnKarmada(t, runner, scenarios[0])
		want := []result.Choice{{Text: "the spare replica of deployment/web went to west, which tied with east", Decisive: true}}
		if outcome.Status != result.Failed || len(outcome.Steps) != 2 {
			t.Fatalf("status %s, want the second step to fail:\n%s", outcome.Status, reports.Failures(outcome))
		}
		if difference := cmp.Diff(want, outcome.Steps[1].Choices); difference != "" {
			t.Error(difference)
		}
		if m := outcome.Steps[1].Checks[0].Mismatches[0]; m.Field != "replicas" || m.Actual != "east: 1, west: 2" || !m.Tie {
			t.Errorf("got %+v, want the other split, by chance", m)
		}
	})
	for _, s := range scenarios[1:] {
		t.Run(s.Name, func(t *testing.T) {
			run, err := runner.Run(t.Context(), []*scenario.Scenario{s}, harness.RunOptions{Every: true})
			if err != nil {
				t.Fatal(err)
			}
			outcome := run.Scenarios[0]
			if outcome.Status != result.Passed || !outcome.Outcomes.Complete {
				t.Fatalf("status %s after %+v, want it proved:\n%s", outcome.Status, outcome.Outcomes, reports.Failures(outcome))
			}
			var got []string
			for _, steps := range outcome.Runs {
				got = append(got, holdings(steps[len(steps)-1].Observation))
			}
			slices.Sort(got)
			if difference := cmp.Diff(endings[s.Name], got); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func holdings(seen *result.Observation) string {
	var objects []string
	for _, p := range seen.Propagations {
		if p.Policy == nil && len(p.RequiredBy) == 0 {
			continue
		}
		text := p.Object.Name
		for _, c := range p.Copies {
			text += " " + c.Cluster
			if c.Replicas != nil {
				text += fmt.Sprint(":", *c.Replicas)
			}
		}
		objects = append(objects, text)
	}
	slices.Sort(objects)
	return strings.Join(objects, " ")
}
