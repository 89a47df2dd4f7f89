package engine

import (
	"context"
	"slices"

	"github.com/landfall/landfall/clusters"
)

// Checkpoint returns what takes the clusters back to their present state, or nil if they cannot.
// It serves until the next reset, and for steps that apply nothing.
func (e *Engine) Checkpoint() func(context.Context) error {
	fleet, able := e.fleet.(clusters.Checkpointer)
	if !able {
		return nil
	}
	restore := fleet.Checkpoint()
	if restore == nil {
		return nil
	}
	then := e.history
	then.steps = slices.Clip(then.steps)
	return func(ctx context.Context) error {
		ctx, cancel := e.bound(ctx, 0)
		defer cancel()
		e.history = then
		return e.diagnose(restore(ctx))
	}
}
