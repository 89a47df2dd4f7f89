// Package engine takes one step on running clusters: it acts, settles, and returns a finished
// observation. It judges nothing.
package engine

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/redact"
)

// Engine is running clusters, and what has been done on them since they were last reset.
// It is not safe for concurrent use.
type Engine struct {
	options Options
	fleet   clusters.Fleet
	members []member
	resets  int
	history
}

// member is one cluster of the fleet, the control plane included.
type member struct {
	clusters.Cluster
	client *api.Client
}

// history is what a reset forgets.
type history struct {
	topology clusters.Topology
	secrets  redact.Secrets
	// sent has every object that a step named in a request, by cluster, even if it was refused.
	sent     map[string]map[result.ObjectID]bool
	restarts int
	// latest is the step that is being observed, and states the clusters when they last settled.
	latest *taken
	states []clusters.State
	// steps has each one so far, for a [Rehearsal].
	steps []settled

	assumed     assumptions
	releases    map[releaseID]*release
	customKinds customKinds
	// unscaled has the refusal of each autoscaler's latest request, by its target.
	unscaled map[located]string
}

// Start runs the clusters of a spec. The options must be complete.
func Start(ctx context.Context, spec clusters.Spec, options Options) (*Engine, error) {
	spec.Timeout = options.Timeout
	fleet, err := options.Provider.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, fleet: fleet}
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

func (e *Engine) forget(topology clusters.Topology) {
	e.history = history{
		topology: topology, sent: map[string]map[result.ObjectID]bool{}, latest: &taken{},
		assumed: newAssumptions(), releases: map[releaseID]*release{}, customKinds: customKinds{}, unscaled: map[located]string{},
	}
	for _, m := range e.members {
		m.client.Forget()
		e.sent[m.Name()] = map[result.ObjectID]bool{}
	}
}

// Reset removes every trace of the steps taken so far, and makes the clusters match the spec.
func (e *Engine) Reset(ctx context.Context, spec clusters.Spec) error {
	ctx, cancel := context.WithTimeout(ctx, max(e.options.Timeout, DefaultTimeout))
	defer cancel()
	e.resets++
	if err := e.fleet.Reset(ctx, spec); err != nil {
		return e.fleet.Diagnose(err)
	}
	e.forget(spec.Topology)
	return nil
}

// Steer has the chooser decide what the steps leave to chance, until the next reset. With nil the
// clusters run by themselves, as they must for any other client.
func (e *Engine) Steer(ctx context.Context, chooser clusters.Chooser) error {
	ctx, cancel := e.bound(ctx, 0)
	defer cancel()
	return e.diagnose(e.fleet.Steer(ctx, chooser))
}

// Resets counts the calls of Reset.
func (e *Engine) Resets() int { return e.resets }

// Fits reports whether Reset can make the clusters match the spec.
func (e *Engine) Fits(spec clusters.Spec) bool { return e.fleet.Fits(spec) }

// Topology is the one of the latest start or reset.
func (e *Engine) Topology() clusters.Topology { return e.topology }

// Secrets has the values that the steps have sent, which no result may show.
func (e *Engine) Secrets() *redact.Secrets { return &e.secrets }

// Close stops the clusters and removes their files.
func (e *Engine) Close() error { return e.fleet.Close() }

// Platform says what the clusters run on.
func (e *Engine) Platform() result.Platform {
	versions := e.fleet.Versions()
	return result.Platform{
		Provider: e.options.Provider.Name(), Kubernetes: versions.Kubernetes, Kyverno: versions.Kyverno, Karmada: versions.Karmada,
	}
}

// Clusters has the control plane first, then each member.
func (e *Engine) Clusters() []clusters.Cluster { return e.fleet.Clusters() }

// RESTConfig returns an administrator's configuration for a member, or for [clusters.ControlPlane].
func (e *Engine) RESTConfig(cluster string) (*rest.Config, error) {
	m, err := e.member(cluster)
	if err != nil {
		return nil, err
	}
	return m.RESTConfig(), nil
}

func (e *Engine) member(name string) (member, error) {
	for _, m := range e.members {
		if m.Name() == name {
			return m, nil
		}
	}
	return member{}, &InputError{Message: fmt.Sprintf("the topology has no member %q", name)}
}
