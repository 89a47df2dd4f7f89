package harness

import (
	"cmp"
	"context"
	"errors"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
)

// RunOptions say how one batch of scenarios is run.
type RunOptions = run.Options

// Runner runs scenarios, and keeps clusters warm between them until it is closed. It is safe for
// concurrent use.
type Runner struct {
	runner  *run.Runner
	options Options
}

// NewRunner starts nothing until a scenario needs it.
func NewRunner(options Options) (*Runner, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	runner, err := run.NewRunner(options)
	return &Runner{runner: runner, options: options}, err
}

// Run returns the results in the order of the scenarios. If the context ends, those that did not
// finish are errors. Run itself fails only if a program cannot be had.
func (r *Runner) Run(ctx context.Context, scenarios []*scenario.Scenario, options RunOptions) (*result.Run, error) {
	options.Outcomes = cmp.Or(options.Outcomes, r.options.Outcomes)
	options.Exhaustive = options.Exhaustive || r.options.Exhaustive
	return r.runner.Run(ctx, scenarios, options)
}

// Prepare fetches or builds the programs that the scenarios need, and starts no cluster. Run does
// so too, so it is for callers with several runners.
func (r *Runner) Prepare(ctx context.Context, scenarios []*scenario.Scenario) error {
	return r.runner.Prepare(ctx, scenarios)
}

// Grouped puts together the scenarios that can share clusters, for a caller that runs one at a time.
func (r *Runner) Grouped(scenarios []*scenario.Scenario) []*scenario.Scenario {
	return r.runner.Grouped(scenarios)
}

// Lend is [Start] on the runner's warm clusters. Call giveBack once, in place of Close.
func (r *Runner) Lend(ctx context.Context, topology clusters.Topology) (env *Environment, giveBack func(), err error) {
	spec, err := checkedSpec(topology, r.options)
	if err != nil {
		return nil, nil, err
	}
	lent, toPool, err := r.runner.Lend(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if env, err = newEnvironment(lent, r.options, r.runner); err != nil {
		toPool()
		return nil, nil, err
	}
	return env, func() {
		_ = env.session.Recorder.Close() // what is left of it goes with the clusters
		toPool()
	}, nil
}

// Kept hands over the clusters of the first scenario that failed under [RunOptions.Keep], or else
// of the last that ran, as it left them. The caller closes them. It returns nil if there are none.
// They are in one outcome of steps that the environment has not seen, so until it is reset a matcher
// can pass on them only if Options.Outcomes is 1.
func (r *Runner) Kept() *Environment {
	kept := r.runner.Kept()
	if kept == nil {
		return nil
	}
	env, err := newEnvironment(kept, r.options, nil)
	if err != nil {
		_ = kept.Close()
		return nil
	}
	env.session.Gap = errors.New("these clusters were kept from a scenario, and the environment has not seen its steps")
	return env
}

// Close stops every cluster.
func (r *Runner) Close() error { return r.runner.Close() }

// Version is Landfall's own version, or "devel" if the build does not record one.
func Version() string { return run.Version() }
