package engine

import (
	"context"

	"github.com/landfall/landfall/clusters"
)

// CatchUp lets the clusters react to what was done outside a step, and observes nothing.
func (e *Engine) CatchUp(ctx context.Context) error {
	return e.Outside(ctx, clusters.ControlPlane, func(context.Context, clusters.Cluster) error { return nil })
}

// Outside does something to a cluster that is no step, within a step's time, and then catches up.
func (e *Engine) Outside(ctx context.Context, cluster string, do func(context.Context, clusters.Cluster) error) error {
	ctx, cancel := e.bound(ctx, 0)
	defer cancel()
	m, err := e.member(cluster)
	if err != nil {
		return err
	}
	if err := do(ctx, m.Cluster); err != nil {
		return err
	}
	_, err = e.fleet.Settle(ctx, clusters.SettleOptions{Turns: true})
	return e.diagnose(err)
}
