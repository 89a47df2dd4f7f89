package explore

import (
	"cmp"
	"context"
	"time"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/judge"
)

// Step takes one step and judges every expectation on one observation. An expectation that does
// not hold is in the result; an error means that there is no verdict.
func Step(ctx context.Context, e *engine.Engine, step scenario.Step) (result.Step, error) {
	began := time.Now()
	taken := heading(step)
	in, err := e.Step(ctx, step)
	if err == nil {
		taken, err = Judge(ctx, e, in)
	}
	taken.Duration = time.Since(began)
	return taken, err
}

// Judge returns the verdicts on what the engine has just observed, with no Secret's value in them.
func Judge(ctx context.Context, e *engine.Engine, in judge.Input) (result.Step, error) {
	taken, observation := heading(*in.Step), in.Observation
	checks, err := judge.Step(in)
	taken.Checks = checks
	if taken.Failed() {
		// The verdict stands even if the clusters break while they are asked for its details.
		explained, _ := e.Explain(ctx, *in.Step, checks)
		observation = cmp.Or(explained, observation)
	}
	e.Secrets().Checks(checks)
	taken.Observation = e.Secrets().Observation(*observation)
	return taken, err
}

func heading(step scenario.Step) result.Step {
	return result.Step{Name: step.Name, Source: step.Source, Action: engine.Describe(step.Action)}
}
