package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

// taken is a step, and what only the taking of it could see.
type taken struct {
	step     scenario.Step
	requests []result.Request
	drained  *result.Drain
	// drainedLabels has those of each node when the drain began.
	drainedLabels map[string]map[string]string
	// before is the clusters as the step found them. It is empty after a reset.
	before    []clusters.State
	baselines map[string]baseline
}

// Step takes the action, waits until the clusters have nothing left to do, and returns all that
// the step's expectations are judged on. That still has the values of [Engine.Secrets].
func (e *Engine) Step(ctx context.Context, step scenario.Step) (judge.Input, error) {
	wait, _ := step.Action.(scenario.Wait)
	if _, upgrade := step.Action.(scenario.ReplaceNodes); upgrade {
		// It settles several times for each node.
		const nodesInOneTimeout = 10
		for _, m := range e.members {
			wait.Duration += e.options.Timeout * time.Duration(len(m.nodes())) / nodesInOneTimeout
		}
	}
	ctx, cancel := e.bound(ctx, wait.Duration)
	defer cancel()
	target, err := e.member(step.Cluster)
	if err = cmp.Or(err, unanswerable(step)); err != nil {
		return judge.Input{}, err
	}
	for _, m := range e.members {
		m.BeginStep()
	}
	next := &taken{step: step, before: e.states}
	if next.baselines, err = e.baselines(step); err != nil {
		return judge.Input{}, err
	}
	if err := (&actor{engine: e, member: target, taken: next}).act(ctx); err != nil {
		return judge.Input{}, e.diagnose(err)
	}
	e.latest = next
	in, err := e.settle(ctx, step)
	if err == nil {
		e.steps = append(e.steps, settled{input: in, state: e.states[0]})
	}
	return in, e.diagnose(err)
}

// Observe settles again, and returns the latest step as it would be with these expectations.
func (e *Engine) Observe(ctx context.Context, expectations []scenario.Expectation) (judge.Input, error) {
	ctx, cancel := e.bound(ctx, 0)
	defer cancel()
	step := e.latest.step
	step.Expect = expectations
	in, err := e.settle(ctx, step)
	return in, e.diagnose(err)
}

// Explain returns another observation of the state that the checks were made on, which also says
// why each node was ruled out for the Pods that failed them.
func (e *Engine) Explain(ctx context.Context, step scenario.Step, checks []result.Check) (*result.Observation, error) {
	ctx, cancel := e.bound(ctx, 0)
	defer cancel()
	return e.observe(ctx, step, checks)
}

// bound ends the context when the step's time is over, or a component dies.
func (e *Engine) bound(ctx context.Context, extra time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, e.options.Timeout+extra)
	stop := context.AfterFunc(e.fleet.Alive(), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (e *Engine) settle(ctx context.Context, step scenario.Step) (judge.Input, error) {
	needs := e.options.needs(step)
	states, err := e.rest(ctx, clusters.SettleOptions{Statuses: needs.Objects, Requests: e.kyvernoMutates(), Reports: needs.Reports})
	if err != nil {
		return judge.Input{}, err
	}
	e.states = states
	in := judge.Input{Step: &step, Policies: e.policies(), Assume: e.topology.Assume, DrainedLabels: e.latest.drainedLabels}
	if in.Referents, err = e.referents(ctx, step); err != nil {
		return in, err
	}
	in.Observation, err = e.observe(ctx, step, nil)
	return in, err
}
