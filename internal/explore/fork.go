package explore

import (
	"context"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
)

// Fork is the state in which an outcome ended, from which further steps can each be searched afresh.
type Fork struct {
	Outcome  Outcome
	Symmetry *Symmetry
	// Engine is in that state until the first search.
	Engine *engine.Engine
	// Last is for the caller to set, if it wants no further outcome.
	Last bool

	scenario *scenario.Scenario
	options  Options
	fresh    Clusters
	// moved is set once the clusters have left the state, and restore takes them back, if it is not nil.
	moved   bool
	restore func(context.Context) error
}

// Search takes a step through at most so many outcomes, and calls visit with the clusters as each
// leaves them. Any further step that visit takes makes the first of each choice. The step may name
// only nodes that it makes different from the others.
func (f *Fork) Search(
	ctx context.Context, step scenario.Step, most int, visit func(context.Context, *engine.Engine, result.Step) error,
) (result.Outcomes, error) {
	search := newSearch(f.Symmetry)
	for search.runs < most {
		w := search.next()
		if w == nil {
			break
		}
		err := f.rewind(ctx)
		if err != nil {
			return result.Outcomes{}, err
		}
		outcome, err := w.run(ctx, f.Engine, []scenario.Step{step}, f.options)
		if err == nil {
			err = f.Engine.Steer(ctx, &firstOption{})
		}
		if err == nil {
			err = visit(ctx, f.Engine, outcome.Steps[0])
		}
		if err != nil {
			return result.Outcomes{}, err
		}
	}
	return search.outcomes(), nil
}

// rewind undoes what has been done since the fork or, on clusters that cannot, takes the steps again.
func (f *Fork) rewind(ctx context.Context) error {
	if f.moved && f.restore != nil {
		return f.restore(ctx)
	}
	if f.moved {
		var err error
		f.Engine, err = f.fresh(ctx)
		if err != nil {
			return err
		}
		w := newSearch(f.Symmetry).next()
		w.loose = f.Outcome.made
		_, err = w.run(ctx, f.Engine, f.scenario.Steps, f.options)
		return err
	}
	f.moved, f.restore = true, f.Engine.Checkpoint()
	return nil
}
