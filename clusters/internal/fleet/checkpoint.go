package fleet

import (
	"context"

	"github.com/landfall/landfall/clusters"
)

// Checkpoint implements [clusters.Checkpointer]. Karmada's programs remember too much to go back.
func (f *Fleet) Checkpoint() func(context.Context) error {
	if len(f.clusters) > 1 {
		return nil
	}
	cluster := f.clusters[0]
	snapshot := cluster.Checkpoint()
	if snapshot == nil {
		return nil
	}
	return func(ctx context.Context) error {
		ctx, cancel := f.run.Group.Bind(ctx)
		defer cancel()
		return cluster.Restore(ctx, snapshot, func() error {
			cluster.Journal.ForgetChurn()
			_, err := f.settler.Rest(ctx, clusters.SettleOptions{})
			return err
		})
	}
}
