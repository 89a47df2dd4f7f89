// Package harness is Landfall for tests written in Go. An [Environment] takes one step at a time;
// a [Runner] takes whole scenarios, on a pool of clusters.
package harness

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
)

// Options say how scenarios are run. The zero value is the embedded provider with every default.
type Options = engine.Options

// DefaultTimeout is how long a step may take to settle.
const DefaultTimeout = engine.DefaultTimeout

// InputError is a mistake in a step that only the running clusters could reveal.
type InputError = engine.InputError

// Classify says what an error from this package means for a scenario.
func Classify(err error) (result.Status, *result.Problem) { return engine.Classify(err) }

// Environment is running clusters, and what has been done on them since they were last reset.
// It is not safe for concurrent use.
type Environment struct {
	options Options
	engine  *engine.Engine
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
	return &Environment{options: options, engine: started}, nil
}

func checkedSpec(topology clusters.Topology, options Options) (clusters.Spec, error) {
	whole := &scenario.Scenario{Name: "a Go test", Topology: topology}
	if err := scenario.Validate(whole, scenario.Options{AllowOutside: options.AllowOutside, AllowNoExpectation: true}); err != nil {
		return clusters.Spec{}, &clusters.SpecError{Message: err.Error()}
	}
	return options.OpenSpec(topology), nil
}

// Reset removes every trace of the steps taken so far.
func (e *Environment) Reset(ctx context.Context) error { return e.ResetTo(ctx, e.engine.Topology()) }

// ResetTo is [Environment.Reset] onto other nodes. The programs must stay the same: their versions
// and feature gates, the members, and where Kyverno runs.
func (e *Environment) ResetTo(ctx context.Context, topology clusters.Topology) error {
	spec, err := checkedSpec(topology, e.options)
	if err != nil {
		return err
	}
	if !e.engine.Fits(spec) {
		return &clusters.SpecError{Message: "the running clusters cannot take this topology; start another environment for it"}
	}
	e.script = script{}
	return e.engine.Reset(ctx, spec)
}

// Close stops the clusters and removes their files.
func (e *Environment) Close() error { return e.engine.Close() }

// Platform says what the environment runs on.
func (e *Environment) Platform() result.Platform { return e.engine.Platform() }

// Clusters has the control plane first, then each member.
func (e *Environment) Clusters() []clusters.Cluster { return e.engine.Clusters() }

// RESTConfig returns an administrator's configuration for a member, or for [clusters.ControlPlane].
func (e *Environment) RESTConfig(cluster string) (*rest.Config, error) {
	return e.engine.RESTConfig(cluster)
}
