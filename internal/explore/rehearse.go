package explore

import (
	"context"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/judge"
)

// stage is a real run whose last steps can be rehearsed.
type stage struct {
	*engine.Rehearsal
	engine *engine.Engine
	real   Outcome
}

// perform makes a real run, which becomes the stage if it has anything to rehearse.
func (w *walk) perform(ctx context.Context, latest *stage, fresh Clusters, steps []scenario.Step, options Options) (Outcome, error) {
	err := latest.End(ctx)
	*latest = stage{}
	var e *engine.Engine
	if err == nil {
		e, err = fresh(ctx)
	}
	if err != nil {
		return Outcome{Number: w.number}, err
	}
	outcome, err := w.run(ctx, e, steps, options)
	// A policy that reads nodes or bindings would have no say in a rehearsal.
	if err == nil && len(outcome.Steps) == len(steps) && !outcome.Failed() && !options.Every && !w.symmetry.mentions.readsNodes {
		*latest = stage{Rehearsal: e.Rehearsal(), engine: e, real: outcome}
	}
	return outcome, err
}

// rehearse makes a run with the scheduler alone, and reports whether that showed every expectation
// to hold. If not, the walk is left ready to make the same choices in a real run, which decides.
func (w *walk) rehearse(ctx context.Context, on stage) (Outcome, bool, error) {
	outcome := Outcome{Number: w.number}
	if on.Rehearsal == nil {
		return outcome, false, nil
	}
	for i, choice := range on.real.made {
		if choice.step < on.First && (i >= len(w.plan) || w.plan[i] != choice.option) {
			return outcome, false, nil
		}
	}
	for _, choice := range on.real.made {
		if choice.step < on.First {
			w.record(choice)
		}
	}
	if err := on.engine.Steer(ctx, w); err != nil {
		return outcome, false, err
	}
	outcome.Steps = slices.Clone(on.real.Steps[:on.First])
	for w.step = on.First; w.step < len(on.real.Steps) && !w.known; w.step++ {
		in, placed, err := on.Step(ctx, w.step)
		if err != nil {
			return outcome, false, err
		}
		var taken result.Step
		if placed {
			taken.Checks, err = judge.Step(in)
		}
		if !placed || err != nil || taken.Failed() {
			w.restart()
			return outcome, false, nil
		}
		outcome.Steps = append(outcome.Steps, taken)
	}
	w.end()
	outcome.made = w.made
	return outcome, true, nil
}
