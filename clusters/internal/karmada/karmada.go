// Package karmada runs Karmada beside the clusters of a fleet: its aggregated API server, webhook,
// controller manager and scheduler on the control plane, and a link from there to each member.
package karmada

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
)

// addon implements [control.Addon] and [control.Linker].
type addon struct {
	install  components.Install
	topology clusters.Topology
	// gates has every feature gate, or none if the topology sets none.
	gates map[string]bool

	run          *control.Run
	controlPlane *control.Cluster
	store        *store
	members      []*member

	// controller is nil while it is stopped.
	controller, scheduler *control.Program
	// heard is the name of the latest private object that a program tried to write.
	heard atomic.Value

	// serving is set between resets, when requests come from a scenario.
	serving atomic.Bool
	// rested is the control plane's activity when Karmada last had nothing left to do.
	rested   int64
	proven   proofs
	failures failures
	evidence evidence
	steering steering
	// definitions is when the control plane's CRDs last changed before the scenario began.
	definitions int64
	discovery   discovery
}

// New fetches Karmada's programs, and returns nil if the spec has no use for them.
func New(ctx context.Context, store *components.Store, spec clusters.Spec) (control.Addon, error) {
	if len(spec.Topology.Members) == 0 {
		return nil, nil
	}
	programs := components.Karmada.DefaultPrograms()
	if spec.Topology.Karmada.SchedulerEstimator {
		programs = append(programs, components.KarmadaSchedulerEstimator)
	}
	install, err := store.Get(ctx, components.Karmada, spec.Topology.Karmada.Version, programs...)
	if err != nil {
		return nil, err
	}
	k := &addon{install: install, topology: spec.Topology}
	k.steering.forget()
	fetch := func(string) (components.Install, error) { return install, nil }
	if err := cmp.Or(k.checkGates(), k.flags().Check(fetch, programs...)); err != nil {
		return nil, err
	}
	return k, nil
}

// Plan implements [control.Addon].
func (k *addon) Plan(run *control.Run, plans []control.Plan) error {
	k.run = run
	proxy, err := run.Authority.Client(frontProxy)
	if err != nil {
		return err
	}
	cert, key, err := k.writePair(frontProxy, proxy)
	if err != nil {
		return err
	}
	plan := &plans[0]
	plan.APIServerArgs = append(plan.APIServerArgs, "--proxy-client-cert-file="+cert, "--proxy-client-key-file="+key,
		// As in an installation: no controller here makes service accounts, or releases claims and volumes.
		"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection")
	plan.BeforeRequest, plan.Federation = k.beforeRequest, k.federation
	for _, name := range []string{systemNamespace, clusterNamespace} {
		plan.Manifests = append(plan.Manifests, fmt.Appendf(nil, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name))
	}
	// Bindings get no conversion webhook, which only their retired first version needs.
	return fs.WalkDir(k.install.Assets(), "charts/karmada/_crds/bases", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		crd, err := fs.ReadFile(k.install.Assets(), path)
		plan.Manifests = append(plan.Manifests, crd)
		return err
	})
}

// Start implements [control.Addon]. The controller manager and the scheduler come after the two
// servers, since they give up on an API that is not there.
func (k *addon) Start(ctx context.Context, all []*control.Cluster) error {
	k.controlPlane = all[0]
	k.store = &store{journal: k.controlPlane.Journal, decoded: map[journal.Resource]map[*journal.Entry]stored{}}
	for _, cluster := range all[1:] {
		m, err := k.connect(ctx, cluster)
		if err != nil {
			return err
		}
		k.members = append(k.members, m)
	}
	starts, starting := errgroup.WithContext(ctx)
	for _, start := range []func(context.Context) error{k.startAggregated, k.startWebhook} {
		starts.Go(func() error { return start(starting) })
	}
	if k.topology.Karmada.SchedulerEstimator {
		starts.Go(func() error { return k.eachMember(starting, k.startEstimator) })
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	if err := k.startScheduler(ctx); err != nil {
		return err
	}
	if err := k.startController(ctx); err != nil {
		return err
	}
	k.serve()
	return k.verifyProbes(ctx)
}

func (k *addon) writePair(name string, pair pki.Pair) (cert, key string, err error) {
	if cert, err = k.run.Group.WriteFile(name+".crt", pair.Cert); err != nil {
		return "", "", err
	}
	key, err = k.run.Group.WriteFile(name+".key", pair.Key)
	return cert, key, err
}

// Describe implements [control.Addon].
func (k *addon) Describe(versions *clusters.Versions) { versions.Karmada = k.install.Version }

// Fits implements [control.Addon].
func (k *addon) Fits(spec clusters.Spec) bool {
	have, want := k.topology.Karmada, spec.Topology.Karmada
	return have.Version == want.Version && maps.Equal(have.FeatureGates, want.FeatureGates) && maps.Equal(have.Flags, want.Flags) &&
		have.SchedulerEstimator == want.SchedulerEstimator
}

// Unwind implements [control.Addon]. It empties the control plane before the members are touched, so that
// Karmada does not put back what they lose.
func (k *addon) Unwind(ctx context.Context) error {
	k.serving.Store(false)
	k.steering.forget()
	// The informers of a CRD or a member that was removed never recover.
	stale := k.controlPlane.Journal.Edited(definitions) != k.definitions
	for _, m := range k.members {
		stale = stale || m.removed()
	}
	if stale {
		k.stopController()
	}
	if _, err := k.controlPlane.Undo(ctx); err != nil {
		return err
	}
	for _, m := range k.members {
		m.link.setCut(false)
	}
	return k.awaitController(ctx)
}

// Reset implements [control.Addon].
func (k *addon) Reset(ctx context.Context, spec clusters.Spec) error {
	k.topology = spec.Topology
	if err := k.register(ctx); err != nil {
		return err
	}
	for _, m := range k.members {
		// Its status has been restored along with its objects, so only other nodes are news.
		if m.reported = m.summarized(); m.Journal.Edited(journal.Nodes) != m.nodes {
			m.reported = unreported
		}
	}
	if k.controller == nil {
		if err := k.startController(ctx); err != nil {
			return err
		}
	}
	k.serve()
	_, err := k.reportMembers(ctx)
	return err
}

// serve begins a scenario.
func (k *addon) serve() {
	k.failures.forget()
	k.definitions = k.controlPlane.Journal.Edited(definitions)
	for _, m := range k.members {
		m.nodes = m.Journal.Edited(journal.Nodes)
	}
	k.serving.Store(true)
}

// Close implements [control.Addon].
func (k *addon) Close() (err error) {
	for _, m := range k.members {
		err = errors.Join(err, m.link.server.Close())
	}
	return err
}
