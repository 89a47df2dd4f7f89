// Package harness runs scenarios. A [Runner] takes whole ones, on a pool of clusters; an
// [Environment] takes one step at a time, for tests written in Go.
package harness

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/observe"
	"github.com/landfall/landfall/internal/redact"
)

// Environment is running clusters, and what has been done on them since they were last reset.
// It is not safe for concurrent use.
type Environment struct {
	options Options
	fleet   clusters.Fleet
	members []member
	// resets counts those that a pool has asked for.
	resets int
	history
}

// member is one cluster of the environment, the control plane included.
type member struct {
	clusters.Cluster
	client *api.Client
}

// history is what a reset forgets.
type history struct {
	topology clusters.Topology
	secrets  redact.Secrets
	// sent has every object that a step named in a request, by cluster, even if it was refused.
	sent map[string]map[result.ObjectID]bool
	// observed has an entry for each member, in order.
	observed []observe.History
	// last is the latest step, with what was seen after it.
	last *sighting
	// script is for the steps of a Go test.
	script script
}

// Start runs the clusters of a topology, building their programs first if the cache lacks them.
func Start(ctx context.Context, topology clusters.Topology, options Options) (*Environment, error) {
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	spec, err := options.checkedSpec(topology)
	if err != nil {
		return nil, err
	}
	return start(ctx, spec, options)
}

func start(ctx context.Context, spec clusters.Spec, options Options) (*Environment, error) {
	fleet, err := options.Provider.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	e := &Environment{options: options, fleet: fleet}
	for _, cluster := range fleet.Clusters() {
		client, err := api.New(cluster)
		if err != nil {
			_ = fleet.Close()
			return nil, err
		}
		e.members = append(e.members, member{Cluster: cluster, client: client})
	}
	e.forget(spec.Topology)
	return e, nil
}

func (e *Environment) forget(topology clusters.Topology) {
	e.history = history{topology: topology, sent: map[string]map[result.ObjectID]bool{}, observed: make([]observe.History, len(e.members))}
	for _, m := range e.members {
		m.client.Forget()
		e.sent[m.Name()] = map[result.ObjectID]bool{}
	}
}

// Reset removes every trace of the steps taken so far.
func (e *Environment) Reset(ctx context.Context) error {
	return e.reset(ctx, e.options.openSpec(e.topology))
}

func (e *Environment) reset(ctx context.Context, spec clusters.Spec) error {
	ctx, cancel := context.WithTimeout(ctx, max(e.options.Timeout, DefaultTimeout))
	defer cancel()
	if err := e.fleet.Reset(ctx, spec); err != nil {
		return e.fleet.Diagnose(err)
	}
	e.forget(spec.Topology)
	return nil
}

// Close stops the clusters and removes their files.
func (e *Environment) Close() error { return e.fleet.Close() }

// Platform says what the environment runs on.
func (e *Environment) Platform() result.Platform {
	versions := e.fleet.Versions()
	return result.Platform{
		Provider: e.options.Provider.Name(), Kubernetes: versions.Kubernetes, Kyverno: versions.Kyverno, Karmada: versions.Karmada,
	}
}

// Clusters has the control plane first, then each member.
func (e *Environment) Clusters() []clusters.Cluster { return e.fleet.Clusters() }

// RESTConfig returns an administrator's configuration for a member, or for [clusters.ControlPlane].
func (e *Environment) RESTConfig(cluster string) (*rest.Config, error) {
	m, err := e.member(cluster)
	if err != nil {
		return nil, err
	}
	return m.RESTConfig(), nil
}

func (e *Environment) member(name string) (member, error) {
	for _, m := range e.members {
		if m.Name() == name {
			return m, nil
		}
	}
	return member{}, &InputError{Message: fmt.Sprintf("the topology has no member %q", name)}
}
