package control

import (
	"context"

	"github.com/landfall/landfall/clusters"
)

// Addon is a system that runs beside the clusters of a fleet, on any provider.
type Addon interface {
	Participant
	// Plan adds what it needs to the clusters' plans, before they start.
	Plan(run *Run, plans []Plan) error
	// Start runs its programs. The clusters are in the order of their plans.
	Start(ctx context.Context, all []*Cluster) error
	// Describe fills in its version.
	Describe(versions *clusters.Versions)
	// Fits reports whether Reset can make it match the spec.
	Fits(spec clusters.Spec) bool
	// Unwind is called before the clusters' objects are restored, to undo what is not in etcd.
	Unwind(ctx context.Context) error
	// Reset makes it match the spec. It is called once the clusters' objects have been restored
	// to their baseline, and what it stores becomes part of the next.
	Reset(ctx context.Context, spec clusters.Spec) error
	// Close releases what it holds in this process. Its programs end with the run's group.
	Close() error
}

// Linker is an add-on that connects members to a control plane.
type Linker interface {
	SetReachable(ctx context.Context, member string, reachable bool) error
}
