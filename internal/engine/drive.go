package engine

import (
	"context"
	"slices"
	"time"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/redact"
)

// Drive runs a scenario that has its own driver, as one step.
func (e *Engine) Drive(ctx context.Context, driver scenario.Driver, outcome *result.Scenario) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, e.options.Timeout)
	defer cancel()
	for _, object := range driver.Fixtures() {
		if redact.IsSecret(result.ObjectID{Group: object.GroupVersionKind().Group, Kind: object.GetKind()}) {
			content, _ := object.MarshalJSON()
			e.secrets.Learn(content)
		}
	}
	step, notes, err := driver.Drive(ctx, e.fleet)
	e.secrets.Checks(step.Checks)
	for i := range step.Checks {
		e.secrets.Text(&step.Checks[i].Skipped)
	}
	for i := range notes {
		e.secrets.Text(&notes[i].Message)
	}
	step.Duration = time.Since(began)
	outcome.Steps, outcome.Notes = []result.Step{step}, slices.Concat(outcome.Notes, notes)
	switch {
	case step.Failed():
		outcome.Status = result.Failed
	case err == nil && !slices.ContainsFunc(step.Checks, func(check result.Check) bool { return check.Skipped == "" }):
		outcome.Status, outcome.Problem = result.Skipped, &result.Problem{Message: "none of its results can be had on a cluster", Source: outcome.Source}
		if len(step.Checks) == 1 {
			outcome.Problem.Message = step.Checks[0].Skipped
		}
	}
	return e.diagnose(err)
}
