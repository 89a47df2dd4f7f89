// Package harness is Landfall for tests written in Go. An [Environment] takes one step at a time;
// a [Runner] takes whole scenarios, on a pool of clusters.
package harness

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/writes"
)

// Options say how scenarios are run. The zero value is the embedded provider with every default.
type Options = engine.Options

// DefaultTimeout is how long a step may take to settle.
const DefaultTimeout = engine.DefaultTimeout

// InputError is a mistake in a step that only the running clusters could reveal.
type InputError = engine.InputError

// Classify says what an error from this package means for a scenario.
func Classify(err error) (result.Status, *result.Problem) { return engine.Classify(err) }

// Environment is running clusters, and what has been done on them since they were last reset. They
// take one outcome, the same on every run, and the others are replayed on a second set of clusters.
// It is not safe for concurrent use.
type Environment struct {
	options Options
	// runner has the clusters for replays. It is closed with the environment, unless it is shared.
	runner  *run.Runner
	shared  bool
	session *explore.Session
	script  script
}

// Start runs the clusters of a topology, building their programs first if the cache lacks them.
func Start(ctx context.Context, topology clusters.Topology, options Options) (*Environment, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	spec, err := checkedSpec(topology, options)
	if err != nil {
		return nil, err
	}
	started, err := engine.Start(ctx, spec, options)
	if err != nil {
		return nil, err
	}
	env, err := newEnvironment(started, options, nil)
	if err != nil {
		return nil, errors.Join(err, started.Close())
	}
	return env, nil
}

// newEnvironment makes a runner of its own if it is given none.
func newEnvironment(live *engine.Engine, options Options, shared *run.Runner) (_ *Environment, err error) {
	e := &Environment{options: options, runner: shared, shared: shared != nil}
	if !e.shared {
		if e.runner, err = run.NewRunner(options); err != nil {
			return nil, err
		}
	}
	recorder, err := writes.Record(live.Clusters())
	if err != nil {
		return nil, err
	}
	e.begin(live, recorder)
	return e, nil
}

// begin forgets every step and write so far.
func (e *Environment) begin(live *engine.Engine, recorder *writes.Recorder) {
	recorder.Take()
	e.script = script{}
	e.session = &explore.Session{
		Live: live, Recorder: recorder, Spare: e.runner.Spare(e.options.OpenSpec(live.Topology())),
		Outcomes: e.options.Outcomes, Exhaustive: e.options.Exhaustive,
	}
}

func checkedSpec(topology clusters.Topology, options Options) (clusters.Spec, error) {
	whole := &scenario.Scenario{Name: "a Go test", Topology: topology}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: options.AllowOutside, AllowNoExpectation: true}); err != nil {
		return clusters.Spec{}, &clusters.SpecError{Message: err.Error()}
	}
	return options.OpenSpec(topology), nil
}

// Reset removes every trace of the steps taken so far.
func (e *Environment) Reset(ctx context.Context) error {
	return e.ResetTo(ctx, e.session.Live.Topology())
}

// ResetTo is [Environment.Reset] onto other nodes. The programs must stay the same: their versions
// and feature gates, the members, and where Kyverno runs.
func (e *Environment) ResetTo(ctx context.Context, topology clusters.Topology) error {
	spec, err := checkedSpec(topology, e.options)
	if err != nil {
		return err
	}
	if !e.session.Live.Fits(spec) {
		return &clusters.SpecError{Message: "the running clusters cannot take this topology; start another environment for it"}
	}
	err = e.session.Live.Reset(ctx, spec)
	e.begin(e.session.Live, e.session.Recorder)
	return err
}

// Close stops the clusters and removes their files.
func (e *Environment) Close() error {
	err := errors.Join(e.session.Recorder.Close(), e.session.Live.Close())
	if !e.shared {
		err = errors.Join(err, e.runner.Close())
	}
	return err
}

// Platform says what the environment runs on.
func (e *Environment) Platform() result.Platform { return e.session.Live.Platform() }

// Clusters has the control plane first, then each member. Writes through their configurations and
// kubeconfigs are recorded, for replays.
func (e *Environment) Clusters() []clusters.Cluster { return e.session.Recorder.Clusters() }

// RESTConfig returns an administrator's configuration for a member, or for [clusters.ControlPlane].
func (e *Environment) RESTConfig(cluster string) (*rest.Config, error) {
	for _, one := range e.Clusters() {
		if one.Name() == cluster {
			return one.RESTConfig(), nil
		}
	}
	return nil, &InputError{Message: fmt.Sprintf("the topology has no member %q", cluster)}
}
