package harness

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

// sighting is a step, and the settled clusters after it. Its observation has Secrets' values.
type sighting struct {
	step        scenario.Step
	states      []clusters.State
	observation result.Observation
}

// Step takes the action, waits until the clusters have nothing left to do, and judges every
// expectation on one observation. An expectation that does not hold is in the result; an error
// means that there is no verdict, and [Classify] says why.
func (e *Environment) Step(ctx context.Context, step scenario.Step) (result.Step, error) {
	began := time.Now()
	allowed := e.options.Timeout
	if wait, ok := step.Action.(scenario.Wait); ok {
		allowed += wait.Duration
	}
	ctx, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	defer context.AfterFunc(e.fleet.Alive(), cancel)()
	outcome := result.Step{Name: step.Name, Source: step.Source, Action: describe(step.Action)}
	err := e.see(ctx, step)
	if err == nil {
		outcome.Checks, err = e.verdicts(ctx, step, judge.Step)
		outcome.Observation = e.secrets.Observation(e.last.observation)
	}
	outcome.Duration = time.Since(began)
	return outcome, e.diagnose(err)
}

// diagnose names the component behind a failure, and keeps Secrets out of what it says.
func (e *Environment) diagnose(err error) error {
	_, input := errors.AsType[*InputError](err)
	_, evidence := errors.AsType[*judge.MissingEvidenceError](err)
	if err == nil || input || evidence {
		return err
	}
	err = e.fleet.Diagnose(err)
	if broken, ok := errors.AsType[*clusters.ComponentError](err); ok {
		clean := clusters.ComponentError{Component: broken.Component, Problem: broken.Problem, Log: e.secrets.Lines(broken.Log)}
		e.secrets.Text(&clean.Problem)
		return &clean
	}
	text := err.Error()
	if e.secrets.Text(&text); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// see acts, settles and observes.
func (e *Environment) see(ctx context.Context, step scenario.Step) error {
	target, err := e.member(step.Cluster)
	if err != nil {
		return err
	}
	seen := &sighting{step: step}
	if err := (&actor{env: e, member: target, step: step, observation: &seen.observation}).act(ctx); err != nil {
		return err
	}
	needs := judge.Needs(step)
	if seen.states, err = e.fleet.Settle(ctx, clusters.SettleOptions{Statuses: needs.Objects, Reports: needs.Reports}); err != nil {
		return err
	}
	for i, m := range e.members {
		var drained string
		if drain := seen.observation.Drain; drain != nil && drain.Cluster == m.Name() && len(drain.Blocked) == 0 {
			drained = drain.Node
		}
		seen.observation.Clusters = append(seen.observation.Clusters, e.observed[i].Cluster(m.Name(), seen.states[i], drained))
	}
	e.last = seen
	return e.observeFleet(ctx, &seen.observation)
}

// verdicts gathers what the step's expectations need, judges them, and gathers what explains a failure.
func (e *Environment) verdicts(ctx context.Context, step scenario.Step, decide func(judge.Input) ([]result.Check, error)) ([]result.Check, error) {
	if err := e.gather(ctx, step); err != nil {
		return nil, err
	}
	var lost error
	checks, err := decide(judge.Input{
		Step: &step, Observation: &e.last.observation, Existed: e.existed, Policies: e.hadPolicy,
		Resolve: func(cluster string, ref scenario.Ref) (result.ObjectID, error) {
			_, target, err := e.resolve(ctx, cluster, ref, step.Namespace)
			if _, input := errors.AsType[*InputError](err); err != nil && !input {
				lost = err
			}
			return target.ID, err
		},
	})
	if lost != nil {
		return nil, lost
	}
	e.secrets.Checks(checks)
	// The verdict stands even if the clusters break while they are asked for its details.
	_ = e.explain(ctx, checks)
	return checks, err
}

func (e *Environment) existed(cluster string, id result.ObjectID) bool {
	m, err := e.member(cluster)
	if err != nil {
		return false
	}
	kind, known := m.client.Known(schema.GroupKind{Group: id.Group, Kind: id.Kind})
	return e.sent[cluster][id] || known && m.Existed(kind.GroupResource(), id.Namespace, id.Name)
}

func (e *Environment) hadPolicy(name string) bool {
	for _, sent := range e.sent {
		for id := range sent {
			if id.Name == name {
				return true
			}
		}
	}
	return slices.Contains([]string{"PodSecurity", "LimitRange"}, name)
}
