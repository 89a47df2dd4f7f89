// Package kyverno runs Kyverno beside the clusters of a fleet.
//
// Kyverno has no signal that says a policy is in force: Ready comes too early, and much of its work
// is on goroutines that outlive a request. So the proof is made from outside. A program has nothing
// left to do once each of its watches has been sent every change in the journal, and a dump of its
// goroutines, taken after that, shows that all are waiting for more.
package kyverno

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
)

// addon implements [control.Addon], with one instance for each cluster that runs Kyverno.
type addon struct{ instances []*instance }

// New fetches Kyverno's programs, and returns nil if the spec has no use for them.
func New(ctx context.Context, store *components.Store, spec clusters.Spec) (control.Addon, error) {
	a := &addon{}
	for _, name := range spec.Topology.ClusterNames() {
		settings := spec.Topology.KyvernoOf(name)
		if settings == nil {
			continue
		}
		programs := []string{components.KyvernoProgram}
		if spec.Reports {
			programs = append(programs, components.KyvernoReportsController)
		}
		if spec.Background {
			programs = append(programs, components.KyvernoBackgroundController)
		}
		install, err := store.Get(ctx, components.Kyverno, settings.Version, programs...)
		if err != nil {
			return nil, err
		}
		k := &instance{name: name, spec: spec, install: install, fetched: programs}
		fetch := func(program string) (components.Install, error) {
			return store.Get(ctx, components.Kyverno, settings.Version, program)
		}
		if err := k.flags().Check(fetch, components.Kyverno.DefaultPrograms()...); err != nil {
			return nil, err
		}
		a.instances = append(a.instances, k)
	}
	if len(a.instances) == 0 {
		return nil, nil
	}
	return a, nil
}

func (a *addon) each(ctx context.Context, work func(*instance, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, k := range a.instances {
		group.Go(func() error { return work(k, ctx) })
	}
	return group.Wait()
}

// Plan implements [control.Addon].
func (a *addon) Plan(_ *control.Run, plans []control.Plan) (err error) {
	for _, k := range a.instances {
		if k.release, err = readRelease(k.install); err != nil {
			return err
		}
		plan := &plans[slices.IndexFunc(plans, func(plan control.Plan) bool { return plan.Name == k.name })]
		for _, kind := range []string{"Namespace", definitionKind, "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
			plan.Manifests = append(plan.Manifests, k.release.documents[kind]...)
		}
		plan.Manifests = append(plan.Manifests, watcherRole...)
	}
	// A control plane stores the policies that it propagates, whether or not it runs Kyverno.
	if k := a.instances[0]; k.name != plans[0].Name {
		plans[0].Manifests = append(plans[0].Manifests, k.release.policyDefinitions()...)
	}
	return nil
}

// Start implements [control.Addon].
func (a *addon) Start(ctx context.Context, all []*control.Cluster) error {
	return a.each(ctx, func(k *instance, ctx context.Context) error {
		return k.start(ctx, all[slices.IndexFunc(all, func(c *control.Cluster) bool { return c.Name() == k.name })])
	})
}

// Describe implements [control.Addon].
func (a *addon) Describe(versions *clusters.Versions) {
	var all []string
	for _, k := range a.instances {
		all = append(all, k.install.Version)
	}
	slices.Sort(all)
	versions.Kyverno = strings.Join(slices.Compact(all), ", ")
}

// Fits implements [control.Addon].
func (a *addon) Fits(spec clusters.Spec) bool {
	return !slices.ContainsFunc(a.instances, func(k *instance) bool {
		want := spec.Topology.KyvernoOf(k.name)
		return want == nil || want.Version != k.settings().Version || !maps.Equal(want.Flags, k.settings().Flags)
	})
}

// Unwind implements [control.Addon].
func (a *addon) Unwind(context.Context) error { return nil }

// Reset implements [control.Addon].
func (a *addon) Reset(ctx context.Context, spec clusters.Spec) error {
	return a.each(ctx, func(k *instance, ctx context.Context) error { return k.reset(ctx, spec) })
}

// Close implements [control.Addon].
func (a *addon) Close() error { return nil }

// Busy implements [control.Participant]. The gateway knows all that can be known without asking.
func (a *addon) Busy(clusters.SettleOptions) *control.Wait { return nil }

// Counters implements [control.Participant].
func (a *addon) Counters(context.Context) (string, *control.Wait, error) {
	var figures []int64
	for _, k := range a.instances {
		for _, p := range k.running() {
			figures = append(figures, p.Told())
		}
	}
	return fmt.Sprint(figures), nil, nil
}

// Refresh implements [control.Participant]. Whatever it finds unfinished it waits for, and the
// counters then show that something moved.
func (a *addon) Refresh(ctx context.Context, options clusters.SettleOptions) (bool, error) {
	// One at a time, since enforcing a Karmada control plane enforces its members.
	for _, k := range a.instances {
		if err := k.finish(ctx, options); err != nil {
			return false, err
		}
	}
	return false, nil
}
