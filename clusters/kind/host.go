package kind

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/apiserver"
	"github.com/landfall/landfall/clusters/internal/control"
)

// host implements [fleet.Host], and holds what one fleet has in the engine.
type host struct {
	provider         *Provider
	image            image
	spec             clusters.Spec
	kubernetes, etcd components.Install

	mu       sync.Mutex
	reserved int64
	claims   []*claim
	machines []*machine
	tunnels  []io.Closer
	kubelets []*kubelets
}

// Boot implements [fleet.Host].
func (h *host) Boot(ctx context.Context, run *control.Run, plan control.Plan) (*control.Cluster, error) {
	if plan.Karmada {
		return h.bootKarmada(ctx, run, plan)
	}
	plane, err := h.startControlPlane(ctx, run, plan)
	if err != nil {
		return nil, err
	}
	cluster, err := control.Attach(run, plan, plane.server.Admin, plane.server.Journal)
	if err != nil {
		return nil, err
	}
	k := newKubelets(h, cluster, plane)
	cluster.Kubelets = k
	h.mu.Lock()
	h.kubelets = append(h.kubelets, k)
	h.mu.Unlock()
	// Each failure names its component, or the scheduler would be blamed for waiting at the gateway.
	if err := h.load(ctx, run.Group, plane.workers); err != nil {
		return cluster, blame(ctx, string(h.provider.engine), err)
	}
	return cluster, blame(ctx, plan.Label(components.KubeAPIServer), plane.server.Open(ctx, cluster))
}

func blame(ctx context.Context, component string, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &clusters.ComponentError{Component: component, Problem: "failed: " + err.Error()}
}

// bootKarmada needs no container, as a Karmada control plane has no nodes.
func (h *host) bootKarmada(ctx context.Context, run *control.Run, plan control.Plan) (*control.Cluster, error) {
	server, err := apiserver.Start(ctx, run, plan, h.etcd)
	if err != nil {
		return nil, err
	}
	cluster, err := control.Attach(run, plan, server.Admin, server.Journal)
	if err != nil {
		return nil, err
	}
	return cluster, server.Open(ctx, cluster)
}

// close deletes every machine.
func (h *host) close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.machines {
		// Not every engine can remove a frozen container. If this one cannot, that is the error to tell.
		_ = m.setPaused(context.Background(), false)
	}
	problems := make([]error, len(h.claims))
	var releasing sync.WaitGroup
	for i, owned := range h.claims {
		releasing.Go(func() { problems[i] = owned.release() })
	}
	releasing.Wait()
	for _, tunnel := range h.tunnels {
		problems = append(problems, tunnel.Close())
	}
	h.provider.running.Add(-h.reserved)
	h.reserved, h.claims, h.machines, h.tunnels = 0, nil, nil, nil
	return errors.Join(problems...)
}
