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
}

// Do takes each action as a step of its own, and waits until the clusters have settled. A refused
// object or a blocked drain is an error; to expect one, see [Environment.After].
func (e *Environment) Do(ctx context.Context, actions ...Action) error {
	for _, action := range actions {
		taken, err := e.take(ctx, action)
		problems := []error{err}
		for _, check := range taken.Checks {
			for _, m := range check.Mismatches {
				problems = append(problems, fmt.Errorf("%s: %s: %s: %s", m.Source, check.Subject, m.Actual, m.Why))
			}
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
	taken, err := e.Step(ctx, action.step)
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
	whole := &scenario.Scenario{Name: "a Go test", Topology: e.engine.Topology(), Steps: steps}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: e.options.AllowOutside, AllowNoExpectation: true}); err != nil {
		return &InputError{Message: err.Error()}
	}
	return nil
}

// Step takes a step of a scenario as it is, and judges its expectations. One that does not hold is
// in the result; an error means that there is no verdict, and [Classify] says why.
func (e *Environment) Step(ctx context.Context, step scenario.Step) (result.Step, error) {
	taken, err := explore.Step(ctx, e.engine, step)
	if taken.Observation != nil {
		e.script.latest, e.script.observed = step, *taken.Observation
	}
	return taken, err
}

// Judge checks expectations as a part of the latest step. It lets the clusters settle again first,
// so it sees what was done through client-go since. An expectation of an earlier call still
// accounts for the refusal or blocked drain that it named.
func (e *Environment) Judge(ctx context.Context, expectations ...scenario.Expectation) (result.Step, error) {
	named := slices.DeleteFunc(slices.Clone(e.script.latest.Expect), func(expectation scenario.Expectation) bool {
		_, admission := expectation.(*scenario.ExpectAdmission)
		_, drain := expectation.(*scenario.ExpectDrain)
		return !admission && !drain
	})
	in, err := e.engine.Observe(ctx, slices.Concat(expectations, named))
	if err != nil {
		return result.Step{}, err
	}
	e.script.observed = *in.Observation
	step := e.script.latest
	step.Expect = expectations
	nodes, _ := e.relabelled()
	if err := e.validate(append([]scenario.Step{step}, nodes...)); err != nil {
		return result.Step{}, err
	}
	taken, err := explore.Judge(ctx, e.engine, in)
	taken.Checks = taken.Checks[:len(taken.Checks)-len(named)]
	if err == nil {
		e.script.latest = *in.Step
	}
	return taken, err
}
