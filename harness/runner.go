package harness

import (
	"context"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/run"
)

// RunOptions say how one batch of scenarios is run.
type RunOptions = run.Options

// Runner runs scenarios, and keeps clusters warm between them until it is closed. It is safe for
// concurrent use.
type Runner struct {
	*run.Runner
	options Options
}

// NewRunner starts nothing until a scenario needs it.
func NewRunner(options Options) (*Runner, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	runner, err := run.NewRunner(options)
	return &Runner{Runner: runner, options: options}, err
}

// Lend is [Start] on the runner's warm clusters. Call giveBack once, in place of Close.
func (r *Runner) Lend(ctx context.Context, topology clusters.Topology) (env *Environment, giveBack func(), err error) {
	spec, err := checkedSpec(topology, r.options)
	if err != nil {
		return nil, nil, err
	}
	lent, giveBack, err := r.Runner.Lend(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	return &Environment{options: r.options, engine: lent}, giveBack, nil
}

// Kept hands over the clusters of the first scenario that failed under [RunOptions.Keep], or else
// of the last that ran, as it left them. The caller closes them. It returns nil if there are none.
func (r *Runner) Kept() *Environment {
	if kept := r.Runner.Kept(); kept != nil {
		return &Environment{options: r.options, engine: kept}
	}
	return nil
}

// Version is Landfall's own version, or "devel" if the build does not record one.
func Version() string { return run.Version() }
