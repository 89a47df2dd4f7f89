// Package karmada runs Karmada beside the clusters of a fleet: its aggregated API server, webhook,
// controller manager and scheduler on the hub, and a link from there to each member.
package karmada

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync/atomic"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// addon implements [control.Addon] and [control.Linker].
type addon struct {
	install  components.Install
	topology clusters.Topology
	options  func() (options, error)

	run     *control.Run
	hub     *control.Cluster
	store   *store
	members []*member
	// client reads the programs' health and metrics.
	client *http.Client

	aggregated, webhook, controller, scheduler *program

	// serving is set between resets, when requests come from a scenario.
	serving atomic.Bool
	// rested is the hub's activity when Karmada last had nothing left to do.
	rested   int64
	proven   proofs
	failures failures
	evidence evidence
	// definitions is when the hub's CRDs last changed before the scenario began.
	definitions int64
	discovery   discovery
}

// New fetches Karmada's programs, and returns nil if the spec has no use for them.
func New(ctx context.Context, store *components.Store, spec clusters.Spec) (control.Addon, error) {
	if len(spec.Topology.Members) == 0 {
		return nil, nil
	}
	install, err := store.Get(ctx, components.Karmada, spec.Topology.Karmada.Version, components.Karmada.DefaultPrograms()...)
	if err != nil {
		return nil, err
	}
	k := &addon{install: install, topology: spec.Topology, options: optionsOf(install)}
	if err := k.checkGates(); err != nil {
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
	hub := &plans[0]
	hub.APIServerArgs = append(hub.APIServerArgs, "--proxy-client-cert-file="+cert, "--proxy-client-key-file="+key,
		// As in an installation: no controller here makes service accounts, or releases claims and volumes.
		"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection")
	hub.Installs = append(hub.Installs, control.Install{Key: fmt.Sprint("karmada ", installFormat, " ", k.install.Fingerprint), Apply: k.installDefinitions})
	hub.Govern, hub.Federation = k.govern, k.federation
	return err
}

// Describe implements [control.Addon].
func (k *addon) Describe(versions *clusters.Versions) { versions.Karmada = k.install.Version }

// Fits implements [control.Addon].
func (k *addon) Fits(spec clusters.Spec) bool {
	have, want := k.topology.Karmada, spec.Topology.Karmada
	return have.Version == want.Version && maps.Equal(have.FeatureGates, want.FeatureGates)
}

// Unwind implements [control.Addon]. It empties the hub before the members are touched, so that
// Karmada does not put back what they lose.
func (k *addon) Unwind(ctx context.Context) error {
	k.serving.Store(false)
	// The informers of a CRD or a member that was removed never recover.
	stale := k.hub.Journal.Edited(definitions) != k.definitions
	for _, m := range k.members {
		stale = stale || m.removed()
	}
	if stale {
		k.stopController()
	}
	if _, err := k.hub.Undo(ctx); err != nil {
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
	if !k.controller.running() {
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
	k.definitions = k.hub.Journal.Edited(definitions)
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
