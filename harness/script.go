package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/judge"
)

// script is a Go test's steps so far, kept so that each new one gets the checks of a scenario file.
type script struct {
	// earlier has the actions before the latest step.
	earlier []scenario.Step
	// latest is that step, with the expectations judged so far, and observed what it last showed.
	latest   scenario.Step
	observed result.Observation
	// labels has those of each node, by cluster and name, as earlier last gave them.
	labels map[[2]string]map[string]string
	// verdict is the latest that was asked for.
	verdict explore.Verdict
}

// Do takes each action as a step of its own, and waits until the clusters have settled. A refused
// object is an error, and so is a drain that is blocked in any outcome; to expect either, see
// [Environment.After].
func (e *Environment) Do(ctx context.Context, actions ...Action) error {
	for _, action := range actions {
		taken, err := e.take(ctx, action)
		if err == nil && taken.Observation.Drain != nil {
			taken, err = e.everyOutcome(ctx, taken, 0)
		}
		problems := []error{err}
		for _, check := range taken.Checks {
			for _, m := range check.Mismatches {
				problems = append(problems, fmt.Errorf("%s: %s: %s: %s", m.Source, check.Subject, m.Actual, m.Why))
			}
		}
		for _, line := range explore.Decisive(taken) {
			problems = append(problems, errors.New(line))
		}
		if err := errors.Join(problems...); err != nil {
			return err
		}
	}
	return nil
}

// After takes one action and returns the environment, for a matcher to judge. It leaves a refused
// object or a blocked drain to that matcher, which fails unless it expects it.
func (e *Environment) After(ctx context.Context, action Action) (*Environment, error) {
	_, err := e.take(ctx, action)
	return e, err
}

func (e *Environment) take(ctx context.Context, action Action) (result.Step, error) {
	if action.err != nil {
		return result.Step{}, &InputError{Source: action.step.Source, Message: action.err.Error()}
	}
	closed := []scenario.Step{e.script.latest}
	closed[0].Expect = nil
	nodes, labels := e.relabelled()
	closed = append(closed, nodes...)
	if err := e.validate(append(slices.Clone(closed), action.step)); err != nil {
		return result.Step{}, err
	}
	taken, err := e.step(ctx, action.step)
	if taken.Observation != nil {
		e.script.earlier, e.script.labels = append(e.script.earlier, closed...), labels
	}
	return taken, err
}

// relabelled returns steps that tell the checks of nodes and labels that came through client-go.
func (e *Environment) relabelled() ([]scenario.Step, map[[2]string]map[string]string) {
	var steps []scenario.Step
	labels := map[[2]string]map[string]string{}
	for _, cluster := range e.script.observed.Clusters {
		var apply scenario.Apply
		for _, node := range cluster.Nodes {
			key := [2]string{cluster.Name, node.Name}
			if labels[key] = node.Labels; !maps.Equal(e.script.labels[key], node.Labels) {
				object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Node"}}
				object.SetName(node.Name)
				object.SetLabels(node.Labels)
				apply.Objects = append(apply.Objects, scenario.Object{Unstructured: object})
			}
		}
		if len(apply.Objects) > 0 {
			steps = append(steps, scenario.Step{Cluster: cluster.Name, Action: apply})
		}
	}
	return steps, labels
}

func (e *Environment) validate(next []scenario.Step) error {
	steps := slices.DeleteFunc(slices.Concat(e.script.earlier, next), func(step scenario.Step) bool {
		return step.Action == nil && len(step.Expect) == 0
	})
	whole := &scenario.Scenario{Name: "a Go test", Topology: e.session.Live.Topology(), Steps: steps}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: e.options.AllowOutside, AllowNoExpectation: true}); err != nil {
		return &InputError{Message: err.Error()}
	}
	return nil
}

// Step takes a step of a scenario as it is, and judges its expectations on every outcome. One that
// does not hold is in the result; an error means that there is no verdict, and [Classify] says why.
func (e *Environment) Step(ctx context.Context, step scenario.Step) (result.Step, error) {
	taken, err := e.step(ctx, step)
	if err != nil || len(step.Expect) == 0 && taken.Observation.Drain == nil {
		return taken, err
	}
	return e.everyOutcome(ctx, taken, len(step.Expect))
}

func (e *Environment) step(ctx context.Context, step scenario.Step) (result.Step, error) {
	e.script.verdict = explore.Verdict{}
	taken, err := e.session.Step(ctx, step)
	if taken.Observation != nil {
		e.script.latest, e.script.observed = step, *taken.Observation
	}
	return taken, err
}

// Judge checks expectations on every outcome, as a part of the latest step. It lets the clusters
// settle again first, so it sees what was done through client-go since. An expectation of an earlier
// call still accounts for the refusal or blocked drain that it named.
//
// The result is from the first outcome that failed, which may be in an earlier step. Otherwise it is
// from the environment's own clusters, as it always is with no expectation.
func (e *Environment) Judge(ctx context.Context, expectations ...scenario.Expectation) (result.Step, error) {
	e.script.verdict = explore.Verdict{}
	named := slices.DeleteFunc(slices.Clone(e.script.latest.Expect), func(expectation scenario.Expectation) bool {
		_, admission := expectation.(*scenario.ExpectAdmission)
		_, drain := expectation.(*scenario.ExpectDrain)
		return !admission && !drain
	})
	all := slices.Concat(expectations, named)
	taken, err := e.session.Look(ctx, all, func(in judge.Input) error {
		e.script.observed = *in.Observation
		step := e.script.latest
		step.Expect = expectations
		nodes, _ := e.relabelled()
		return e.validate(append([]scenario.Step{step}, nodes...))
	})
	if err == nil {
		e.script.latest.Expect = all
	}
	if err != nil || len(expectations) == 0 {
		taken.Checks = taken.Checks[:max(len(taken.Checks)-len(named), 0)]
		return taken, err
	}
	return e.everyOutcome(ctx, taken, len(expectations))
}

func (e *Environment) everyOutcome(ctx context.Context, own result.Step, asked int) (_ result.Step, err error) {
	e.script.verdict, err = e.session.Verdict(ctx, own, asked)
	return e.script.verdict.Step, err
}

// Outcomes says how many the latest call judged, and whether a pass was proved or sampled. It is
// zero after a call that had neither an expectation nor a drain to judge.
func (e *Environment) Outcomes() result.Outcomes { return e.script.verdict.Outcomes }

// Contradicted reports whether every outcome plainly shows the opposite of the expectations that
// have just failed, which is what NotTo takes. The error says why that could not be found out.
func (e *Environment) Contradicted() (bool, error) {
	return e.script.verdict.Contradicted, e.script.verdict.Doubt
}
