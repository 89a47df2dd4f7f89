package result

import "testing"

func runWith(statuses ...Status) *Run {
	run := &Run{}
	for _, status := range statuses {
		run.Scenarios = append(run.Scenarios, Scenario{Status: status})
	}
	return run
}

func TestExitCode(t *testing.T) {
	half := []Mutant{{Fate: MutantCaught}, {Fate: MutantSurvived}, {Fate: MutantInvalid}}
	for name, c := range map[string]struct {
		run  *Run
		want int
	}{
		"an empty shard":         {runWith(), 0},
		"passed and skipped":     {runWith(Passed, Skipped), 0},
		"a failure wins":         {runWith(Errored, BadInput, Failed), 1},
		"then bad input":         {runWith(Errored, BadInput), 2},
		"an error":               {runWith(Passed, Errored), 3},
		"an unknown status":      {runWith("new"), 3},
		"interrupted":            {&Run{Interrupted: true}, 3},
		"a change":               {&Run{Interrupted: true, Diff: &Diff{Changes: []Change{{Severity: Notice}}}}, 1},
		"an accepted change":     {&Run{Diff: &Diff{Changes: []Change{{Accepted: true}}}}, 0},
		"already failing":        {&Run{Diff: &Diff{AlreadyFailing: []SetAside{{Status: Failed}}}}, 0},
		"not compared":           {&Run{Diff: &Diff{NotCompared: []SetAside{{}}}}, 3},
		"skipped on one side":    {&Run{Diff: &Diff{NotCompared: []SetAside{{Status: Skipped}}}}, 0},
		"at the threshold":       {&Run{Coverage: &Coverage{Mutants: half, Threshold: 50}}, 0},
		"below the threshold":    {&Run{Coverage: &Coverage{Mutants: half, Threshold: 50.1}}, 1},
		"nothing was weakened":   {&Run{Coverage: &Coverage{Threshold: 1}}, 1},
		"a mutant with no fate":  {&Run{Coverage: &Coverage{Mutants: []Mutant{{Fate: MutantErrored}}}}, 3},
		"survivors, no gate set": {&Run{Coverage: &Coverage{Mutants: half}}, 0},
	} {
		if got := c.run.ExitCode(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestCounts(t *testing.T) {
	run := runWith(Passed, Passed, Failed, BadInput, Errored, Skipped)
	run.Scenarios[0].Steps = []Step{{Checks: []Check{{}, {Skipped: "no evidence"}}}}
	want := Counts{Passed: 2, Failed: 1, BadInput: 1, Errored: 1, Skipped: 1, SkippedChecks: 1}
	if got := run.Counts(); got != want || got.Total() != 6 {
		t.Errorf("got %+v", got)
	}
}
