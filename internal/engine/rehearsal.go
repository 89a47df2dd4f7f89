package engine

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/observe"
	"github.com/landfall/landfall/internal/judge"
)

// settled is a step that has been taken, with the state that it left and what was observed of that.
type settled struct {
	input judge.Input
	state clusters.State
}

// onlyAdds reports whether a step changed nothing that was there, and expects nothing that a
// rehearsal cannot show.
func (s settled) onlyAdds() bool {
	switch s.input.Step.Action.(type) {
	case nil, scenario.Scale:
	case scenario.Apply:
		if slices.ContainsFunc(s.input.Observation.Requests, func(r result.Request) bool { return r.Operation != api.Create }) {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(s.input.Step.Expect, func(expectation scenario.Expectation) bool {
		_, pods := expectation.(*scenario.ExpectPods)
		_, admission := expectation.(*scenario.ExpectAdmission)
		return !pods && !admission
	})
}

func (e *Engine) turnsBefore(step int) int {
	if step == 0 {
		return 0
	}
	return e.steps[step-1].state.Turns
}

// Rehearsal takes the latest steps again with only the scheduler, and so reaches other outcomes of
// them quickly. What it observes is real as far as it goes, but no Pod has moved.
type Rehearsal struct {
	// First is the first of those steps, counted from 0.
	First int

	engine  *Engine
	cluster clusters.Rehearser
	moves   map[types.UID]clusters.Move
}

// Rehearsal returns nil unless the latest steps did nothing but add Pods to a single cluster.
func (e *Engine) Rehearsal() (r *Rehearsal) {
	if len(e.members) > 1 || e.options.Thorough {
		return nil
	}
	cluster := e.members[0].Rehearser()
	for first, step := range slices.Backward(e.steps) {
		if !step.onlyAdds() {
			break
		}
		if cluster.CanRehearse(e.turnsBefore(first)) {
			r = &Rehearsal{First: first, engine: e, cluster: cluster}
		}
	}
	return r
}

// Step takes one of the steps again, in order from the first. It reports false if a Pod found no
// node: what its controller would make of that takes a real run.
func (r *Rehearsal) Step(ctx context.Context, step int) (judge.Input, bool, error) {
	e := r.engine
	ctx, cancel := e.bound(ctx, 0)
	defer cancel()
	if step == r.First {
		r.moves = map[types.UID]clusters.Move{}
		if err := r.cluster.Rewind(ctx, e.turnsBefore(step)); err != nil {
			return judge.Input{}, false, e.diagnose(err)
		}
	}
	moves, err := r.cluster.Rehearse(ctx, e.turnsBefore(step), e.turnsBefore(step+1))
	if moves == nil {
		return judge.Input{}, false, e.diagnose(err)
	}
	maps.Copy(r.moves, moves)
	in := e.steps[step].input
	observation := *in.Observation
	observation.Clusters = []result.Cluster{observe.Moved(observation.Clusters[0], e.steps[step].state, r.moves)}
	in.Observation = &observation
	return in, true, nil
}

// End makes the clusters fit for use again. It may be called on nil.
func (r *Rehearsal) End(ctx context.Context) error {
	if r == nil {
		return nil
	}
	ctx, cancel := r.engine.bound(ctx, 0)
	defer cancel()
	return r.engine.diagnose(r.cluster.EndRehearsal(ctx))
}
