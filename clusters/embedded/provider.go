// Package embedded runs clusters as child processes: the real etcd, API server, controller manager
// and scheduler, with kwok in place of the kubelets. It needs no container engine.
package embedded

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/apiserver"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/fleet"
)

const (
	// A start gets at least shortestStart, so that a timeout chosen for quick steps does not end a healthy one.
	shortestStart = 30 * time.Second
	defaultStart  = 2 * time.Minute
)

// Provider implements [clusters.Provider].
type Provider struct{ store *components.Store }

// New returns a provider that takes its programs from the store.
func New(store *components.Store) *Provider { return &Provider{store: store} }

// Name implements [clusters.Provider].
func (*Provider) Name() string { return "embedded" }

// Prepare implements [clusters.Provider].
func (p *Provider) Prepare(ctx context.Context, spec clusters.Spec) error {
	_, _, err := p.programs(ctx, spec)
	return err
}

// Start implements [clusters.Provider].
func (p *Provider) Start(ctx context.Context, spec clusters.Spec) (clusters.Fleet, error) {
	kubernetes, host, err := p.programs(ctx, spec)
	if err != nil {
		return nil, err
	}
	each := max(cmp.Or(spec.Timeout, defaultStart), shortestStart)
	ctx, cancel := context.WithTimeout(ctx, each*time.Duration(len(spec.Topology.ClusterNames())))
	defer cancel()
	started, err := fleet.Start(ctx, p.store, kubernetes, spec, host)
	if err != nil {
		return nil, err
	}
	return started, nil
}

func (p *Provider) programs(ctx context.Context, spec clusters.Spec) (kubernetes components.Install, h host, err error) {
	kubernetes, err = p.store.Get(ctx, components.Kubernetes, spec.Topology.Kubernetes.Version,
		components.KubeAPIServer, components.KubeControllerManager, components.KubeScheduler)
	if err != nil {
		return kubernetes, h, err
	}
	if kubernetes.Minor() < control.OldestMinor {
		return kubernetes, h, &clusters.SpecError{Message: fmt.Sprintf("Kubernetes %s is too old: Landfall needs 1.%d or later", kubernetes.Version, control.OldestMinor)}
	}
	// All at once, so that one fetches its modules while another is compiled.
	var installs sync.WaitGroup
	var errs [3]error
	installs.Go(func() { h.etcd, errs[0] = p.store.Get(ctx, components.Etcd, "", components.EtcdProgram) })
	installs.Go(func() { h.kwok, errs[1] = p.store.Get(ctx, components.Kwok, "", components.KwokProgram) })
	_, errs[2] = fleet.Addons(ctx, p.store, spec)
	installs.Wait()
	return kubernetes, h, cmp.Or(errs[:]...)
}

// host implements [fleet.Host].
type host struct{ etcd, kwok components.Install }

func (h host) Boot(ctx context.Context, run *control.Run, plan control.Plan) (*control.Cluster, error) {
	if !plan.Karmada {
		plan.Manifests = append(plan.Manifests, kwokBinding)
	}
	server, err := apiserver.Start(ctx, run, plan, h.etcd)
	if err != nil {
		return nil, err
	}
	cluster, err := control.Attach(run, plan, server.Admin, server.Journal)
	if err != nil {
		return nil, err
	}
	if !plan.Karmada {
		if cluster.Kubelets, err = startKwok(cluster, h.kwok); err != nil {
			return cluster, err
		}
	}
	return cluster, server.Open(ctx, cluster)
}
