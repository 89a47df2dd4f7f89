package trust_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

func failsOn(outcome result.Scenario, field string) bool {
	for _, step := range outcome.Steps {
		for _, check := range step.Checks {
			if slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool { return m.Field == field }) {
				return true
			}
		}
	}
	return false
}

// A scenario named fail-FIELD-... must fail on that field, and one named endless-... must be stopped.
// They share one cluster, in order, so that one can look for what the one before left behind.
func TestClustersComeToRestWhereRealOnesWould(t *testing.T) {
	runner, err := harness.NewRunner(harness.Options{})
	must(t, err)
	defer func() { must(t, runner.Close()) }()
	run, err := runner.Run(t.Context(), load(t, "testdata/rest"), harness.RunOptions{Parallel: 1})
	must(t, err)
	for _, outcome := range run.Scenarios {
		words := strings.Split(outcome.Name, "-")
		right := outcome.Status == result.Passed
		switch words[0] {
		case "fail":
			right = outcome.Status == result.Failed && failsOn(outcome, words[1])
		case "endless":
			right = outcome.Status == result.BadInput && strings.Contains(reports.Failures(outcome), "deployment/web never comes to rest")
		}
		if !right {
			t.Errorf("%s: got %s\n%s", outcome.Name, outcome.Status, reports.Failures(outcome))
		}
	}
}
