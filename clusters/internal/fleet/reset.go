package fleet

import (
	"context"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
)

// Reset implements [clusters.Fleet]. It works on etcd itself, so no finalizer, webhook or
// namespace controller can slow it or leave something behind.
func (f *Fleet) Reset(ctx context.Context, spec clusters.Spec) error {
	ctx, cancel := f.run.Group.Bind(ctx)
	defer cancel()
	plans, err := plansOf(spec)
	if err != nil {
		return err
	}
	f.spec, f.chooser = spec, nil
	if err := each(ctx, f.addons, func(ctx context.Context, addon control.Addon) error { return addon.Unwind(ctx) }); err != nil {
		return err
	}
	if _, err := f.undo(ctx); err != nil {
		return err
	}
	for i, cluster := range f.clusters {
		if err := cluster.Replan(ctx, plans[i]); err != nil {
			return err
		}
	}
	// A controller can answer a removal with a write, so this goes on until a settled fleet has none.
	for undone := true; undone; {
		if _, err := f.Settle(ctx, clusters.SettleOptions{}); err != nil {
			return err
		}
		if undone, err = f.undo(ctx); err != nil {
			return err
		}
	}
	if err := each(ctx, f.clusters, func(ctx context.Context, cluster *control.Cluster) error { return cluster.DropEvents(ctx) }); err != nil {
		return err
	}
	before := f.settler.Activity()
	if err := each(ctx, f.addons, func(ctx context.Context, addon control.Addon) error { return addon.Reset(ctx, spec) }); err != nil {
		return err
	}
	if err := f.settler.Sync(ctx); err != nil {
		return err
	}
	if f.movedSince(before) {
		if _, err := f.Settle(ctx, clusters.SettleOptions{}); err != nil {
			return err
		}
	}
	f.setBaseline()
	return nil
}

// undo starts with the control plane, so that Karmada does not restore what a member has lost.
func (f *Fleet) undo(ctx context.Context) (bool, error) {
	var undone bool
	for _, cluster := range f.clusters {
		some, err := cluster.Undo(ctx)
		if err != nil {
			return false, err
		}
		undone = undone || some
	}
	return undone, nil
}

func (f *Fleet) setBaseline() {
	for _, cluster := range f.clusters {
		cluster.SetBaseline()
	}
}
