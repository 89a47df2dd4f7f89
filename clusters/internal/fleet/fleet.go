// Package fleet is what every provider shares: starting the clusters and add-ons of a topology,
// settling them, and resetting them.
package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
)

// Host is the provider's part of a fleet.
type Host interface {
	// Boot starts one cluster, and returns once its API server serves and its gateway is open.
	// With an error it may return the cluster too, to be closed.
	Boot(ctx context.Context, run *control.Run, plan control.Plan) (*control.Cluster, error)
}

// Fleet implements [clusters.Fleet].
type Fleet struct {
	run      *control.Run
	spec     clusters.Spec
	clusters []*control.Cluster
	addons   []control.Addon
	settler  control.Settler
	// chooser is nil while the first option is taken every time.
	chooser clusters.Chooser
}

// Start boots every cluster side by side, then the add-ons, and settles them.
func Start(ctx context.Context, store *components.Store, kubernetes components.Install, spec clusters.Spec, host Host) (*Fleet, error) {
	addons, err := Addons(ctx, store, spec)
	if err != nil {
		return nil, err
	}
	run, err := control.NewRun(store, kubernetes)
	if err != nil {
		return nil, err
	}
	f := &Fleet{run: run, spec: spec, addons: addons}
	ctx, cancel := run.Group.Bind(ctx)
	defer cancel()
	if err := f.start(ctx, host); err != nil {
		return nil, errors.Join(f.Diagnose(err), f.Close())
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context, host Host) error {
	plans, err := plansOf(f.spec)
	if err != nil {
		return err
	}
	for _, addon := range f.addons {
		if err := addon.Plan(f.run, plans); err != nil {
			return err
		}
	}
	booted := make([]*control.Cluster, len(plans))
	boots, bootCtx := errgroup.WithContext(ctx)
	for i, plan := range plans {
		boots.Go(func() (err error) {
			if booted[i], err = host.Boot(bootCtx, f.run, plan); err != nil {
				return err
			}
			booted[i].TrustBarriers()
			return booted[i].AddPlannedNodes(bootCtx)
		})
	}
	err = boots.Wait()
	f.clusters = slices.DeleteFunc(booted, func(c *control.Cluster) bool { return c == nil })
	if err != nil {
		return err
	}
	f.settler = control.SettlerOf(f.run, f.clusters...)
	for _, addon := range f.addons {
		f.settler.Participants = append(f.settler.Participants, addon)
	}
	if err := each(ctx, f.addons, func(ctx context.Context, addon control.Addon) error { return addon.Start(ctx, f.clusters) }); err != nil {
		return err
	}
	if _, err := f.Settle(ctx, clusters.SettleOptions{}); err != nil {
		return err
	}
	f.setBaseline()
	return nil
}

func plansOf(spec clusters.Spec) ([]control.Plan, error) {
	var plans []control.Plan
	for _, name := range spec.Topology.ClusterNames() {
		nodes, err := clusters.ExpandNodes(spec.Topology.NodesOf(name))
		if err != nil {
			return nil, &clusters.SpecError{Message: err.Error()}
		}
		plans = append(plans, control.Plan{
			Name: name, Kubernetes: spec.Topology.Kubernetes, Nodes: nodes, Events: spec.Events,
			Karmada: name == clusters.ControlPlane && len(spec.Topology.Members) > 0,
			Scores:  spec.Scores, Eligible: spec.Eligible, Availability: spec.Availability,
		})
	}
	return plans, nil
}

// each runs the work for all items at once, and stops at the first error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	if len(items) == 1 {
		return work(ctx, items[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}

// Clusters implements [clusters.Fleet].
func (f *Fleet) Clusters() []clusters.Cluster {
	all := make([]clusters.Cluster, len(f.clusters))
	for i, cluster := range f.clusters {
		all[i] = cluster
	}
	return all
}

// Versions implements [clusters.Fleet].
func (f *Fleet) Versions() clusters.Versions {
	versions := clusters.Versions{Kubernetes: f.run.Kubernetes.Version}
	for _, addon := range f.addons {
		addon.Describe(&versions)
	}
	return versions
}

// SetReachable implements [clusters.Fleet].
func (f *Fleet) SetReachable(ctx context.Context, member string, reachable bool) error {
	for _, addon := range f.addons {
		if links, ok := addon.(control.Linker); ok {
			return links.SetReachable(ctx, member, reachable)
		}
	}
	return &clusters.SpecError{Message: "the topology has no members"}
}

// Fits implements [clusters.Fleet].
func (f *Fleet) Fits(spec clusters.Spec) bool {
	have, want := f.spec.Topology, spec.Topology
	sameKyverno := func(name string) bool { return (have.KyvernoOf(name) == nil) == (want.KyvernoOf(name) == nil) }
	return f.run.Group.Alive().Err() == nil &&
		have.Kubernetes.Version == want.Kubernetes.Version &&
		maps.Equal(have.Kubernetes.FeatureGates, want.Kubernetes.FeatureGates) &&
		!slices.ContainsFunc(f.clusters, func(cluster *control.Cluster) bool { return !cluster.Fits(spec) }) &&
		slices.Equal(have.ClusterNames(), want.ClusterNames()) &&
		!slices.ContainsFunc(want.ClusterNames(), func(name string) bool { return !sameKyverno(name) }) &&
		!slices.ContainsFunc(f.addons, func(addon control.Addon) bool { return !addon.Fits(spec) })
}

// Close implements [clusters.Fleet].
func (f *Fleet) Close() error {
	err := f.run.Group.Close()
	for _, addon := range f.addons {
		err = errors.Join(err, addon.Close())
	}
	for _, cluster := range f.clusters {
		err = errors.Join(err, cluster.Close())
	}
	return err
}
