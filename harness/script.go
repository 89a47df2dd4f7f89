package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

// script is a Go test's steps so far, kept so that each new one gets the checks of a scenario file.
type script struct {
	// earlier has the actions before the latest step.
	earlier []scenario.Step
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
	var closed []scenario.Step
	previous := e.last
	if previous != nil {
		latest := previous.step
		latest.Expect = nil
		closed = append(closed, latest)
	}
	nodes, labels := e.relabelled()
	closed = append(closed, nodes...)
	if err := e.validate(append(slices.Clone(closed), action.step)); err != nil {
		return result.Step{}, err
	}
	taken, err := e.Step(ctx, action.step)
	if e.last != previous {
		e.script = script{earlier: append(e.script.earlier, closed...), labels: labels}
	}
	return taken, err
}

// relabelled returns steps that tell the checks of nodes and labels that came through client-go.
func (e *Environment) relabelled() ([]scenario.Step, map[[2]string]map[string]string) {
	if e.last == nil {
		return nil, nil
	}
	var steps []scenario.Step
	labels := map[[2]string]map[string]string{}
	for _, cluster := range e.last.observation.Clusters {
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
	whole := &scenario.Scenario{Name: "a Go test", Topology: e.topology, Steps: steps}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: e.options.AllowOutside, AllowNoExpectation: true}); err != nil {
		return &InputError{Message: err.Error()}
	}
	return nil
}

// Judge checks expectations as a part of the latest step. It lets the clusters settle again first,
// so it sees what was done through client-go since. The checks are those of [judge.Step], but an
// expectation of an earlier call still accounts for the refusal or blocked drain that it named.
func (e *Environment) Judge(ctx context.Context, expectations ...scenario.Expectation) (result.Step, error) {
	ctx, cancel := context.WithTimeout(ctx, e.options.Timeout)
	defer cancel()
	if err := e.seeAgain(ctx, expectations); err != nil {
		return result.Step{}, e.diagnose(err)
	}
	step := e.last.step
	named := slices.DeleteFunc(slices.Clone(step.Expect), func(expectation scenario.Expectation) bool {
		_, admission := expectation.(*scenario.ExpectAdmission)
		_, drain := expectation.(*scenario.ExpectDrain)
		return !admission && !drain
	})
	step.Expect = expectations
	nodes, _ := e.relabelled()
	if err := e.validate(append([]scenario.Step{step}, nodes...)); err != nil {
		return result.Step{}, err
	}
	step.Expect = slices.Concat(expectations, named)
	checks, err := e.verdicts(ctx, step, func(in judge.Input) ([]result.Check, error) {
		checks, err := judge.Step(in)
		return checks[:len(checks)-len(named)], err
	})
	if err == nil {
		e.last.step = step
	}
	return result.Step{
		Name: step.Name, Source: step.Source, Action: describe(step.Action), Checks: checks, Observation: e.secrets.Observation(e.last.observation),
	}, e.diagnose(err)
}

// seeAgain renews the observation of the latest step, and keeps what only that step could see.
func (e *Environment) seeAgain(ctx context.Context, expectations []scenario.Expectation) error {
	before := e.last
	err := e.see(ctx, scenario.Step{Expect: expectations})
	switch after := e.last; {
	case after == before:
	case before == nil:
		after.step = scenario.Step{}
	default:
		after.step, after.observation.Requests, after.observation.Drain = before.step, before.observation.Requests, before.observation.Drain
		for i, cluster := range before.observation.Clusters {
			after.observation.Clusters[i].Evicted = slices.Concat(cluster.Evicted, after.observation.Clusters[i].Evicted)
		}
	}
	return err
}

// ResetTo is [Environment.Reset] onto other nodes. The programs must stay the same: their versions
// and feature gates, the members, and where Kyverno runs.
func (e *Environment) ResetTo(ctx context.Context, topology clusters.Topology) error {
	spec, err := e.options.checkedSpec(topology)
	if err != nil {
		return err
	}
	if !e.fleet.Fits(spec) {
		return &clusters.SpecError{Message: "the running clusters cannot take this topology; start another environment for it"}
	}
	return e.reset(ctx, spec)
}

func (o Options) checkedSpec(topology clusters.Topology) (clusters.Spec, error) {
	whole := &scenario.Scenario{Name: "a Go test", Topology: topology}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: o.AllowOutside, AllowNoExpectation: true}); err != nil {
		return clusters.Spec{}, &clusters.SpecError{Message: err.Error()}
	}
	return o.openSpec(topology), nil
}

// Lend is [Start] on the runner's warm clusters. Call giveBack once, in place of Close.
func (r *Runner) Lend(ctx context.Context, topology clusters.Topology) (env *Environment, giveBack func(), err error) {
	spec, err := r.options.checkedSpec(topology)
	if err != nil {
		return nil, nil, err
	}
	if env, err = r.pool.take(ctx, spec); err != nil {
		return nil, nil, err
	}
	return env, func() { r.pool.give(env) }, nil
}

// Grouped puts together the scenarios that can share clusters, for a caller that runs one at a time.
func (r *Runner) Grouped(scenarios []*scenario.Scenario) []*scenario.Scenario {
	var shapes []string
	groups := map[string][]*scenario.Scenario{}
	for _, s := range scenarios {
		shape := shapeOf(r.options.specOf(s))
		if groups[shape] == nil {
			shapes = append(shapes, shape)
		}
		groups[shape] = append(groups[shape], s)
	}
	var grouped []*scenario.Scenario
	for _, shape := range shapes {
		grouped = append(grouped, groups[shape]...)
	}
	return grouped
}
