package clusters

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Provider starts clusters.
type Provider interface {
	// Name is what --provider takes.
	Name() string
	// Prepare fetches or builds what the spec needs, which may take minutes.
	Prepare(ctx context.Context, spec Spec) error
	// Start returns settled clusters that match the spec. The context covers only the start.
	Start(ctx context.Context, spec Spec) (Fleet, error)
}

// Spec is a topology, and the optional work that its user needs done.
type Spec struct {
	Topology Topology
	// Added has, by cluster, the nodes that steps will add, for a provider that must plan for them.
	Added map[string][]NodeGroup
	// Scores asks for the scheduler's evidence whatever the size of the cluster. It costs time in
	// proportion to Pods times nodes, so a large cluster otherwise goes without.
	Scores bool
	// Eligible says that a verdict may depend on the nodes that passed the filters for each Pod.
	Eligible     bool
	Availability Availability
	// Reports runs Kyverno's reports controller.
	Reports bool
	// Mutations keeps the reports in which Kyverno names the rules that mutated an object.
	Mutations bool
	// Background runs Kyverno's background controller, which generates and mutates existing objects.
	Background bool
	// FreshDiscovery asks for API servers that have served no CRD of an earlier scenario. Admission
	// policies read a kind's scope and schema from caches that no reset can clear.
	FreshDiscovery bool
	// Timeout bounds the start of each cluster, apart from builds. A provider adds what its machines need.
	Timeout time.Duration
	// Events stores the controllers' Events, which only a person with kubectl reads.
	Events bool
}

// Availability says that a verdict may depend on the fewest ready Pods during a step.
type Availability struct {
	// Needed is for the Pods of each workload, and Selectors has further sets, as label selectors.
	Needed    bool
	Selectors []string
}

// Fleet is the running clusters of one topology: a single cluster, or Karmada and its members.
// It serves one user at a time.
type Fleet interface {
	// Clusters has the control plane first, then the members in the topology's order.
	Clusters() []Cluster
	Versions() Versions
	// Settle waits until no component has anything left to do, and returns each cluster's state.
	Settle(ctx context.Context, options SettleOptions) ([]State, error)
	// Steer has Settle ask the chooser about all that is left to chance, until the next reset. Pods
	// are then placed and removed only during Settle. With nil, the programs go their own way again.
	Steer(ctx context.Context, chooser Chooser) error
	// SetReachable cuts Karmada off from a member, or restores the link.
	SetReachable(ctx context.Context, member string, reachable bool) error
	// Fits reports whether Reset can turn this fleet into one that matches the spec.
	Fits(spec Spec) bool
	// Reset removes every trace of earlier use, and leaves settled clusters that match the spec.
	Reset(ctx context.Context, spec Spec) error
	// Alive is a context that ends, with the cause, when a component dies.
	Alive() context.Context
	// Diagnose turns a failed request into a [ComponentError] if a component is dead or stalled.
	Diagnose(err error) error
	// Close stops every component and removes its files.
	Close() error
}

// LogExporter is a [Fleet] with logs that would be lost with it.
type LogExporter interface {
	// ExportLogs saves them in a new folder, and returns its path.
	ExportLogs(ctx context.Context) (string, error)
}

// Checkpointer is a [Fleet] that can go back to an earlier state for less than a reset costs.
type Checkpointer interface {
	// Checkpoint is called on a settled fleet. It returns nil if it could not go back to that state.
	Checkpoint() (restore func(context.Context) error)
}

// Cluster is one cluster of a fleet.
type Cluster interface {
	// Name is the member's name, or [ControlPlane].
	Name() string
	// RESTConfig returns a new configuration with an administrator's rights.
	RESTConfig() *rest.Config
	// StepConfig is the same, for a step's requests. One that impersonates a user is let through
	// whatever that user's roles.
	StepConfig() *rest.Config
	// Kubeconfig is the path of a file with the same credentials. It lasts as long as the fleet.
	Kubeconfig() string
	// Enforce returns once every policy and definition stored so far governs the next request.
	Enforce(ctx context.Context) error
	// Rehearser is nil for a cluster that has no Pods.
	Rehearser() Rehearser
	// EvictionOrder puts the Pods of a drain in the order that the chooser picks, and says how many of
	// them go before any successor is placed.
	EvictionOrder(pods []*corev1.Pod) (ordered []*corev1.Pod, together int)
	// NextNode picks the next of some nodes to be replaced, as the chooser says. Once none is left, it is told so.
	NextNode(left []string) string
	// BeginStep starts [State.Readiness] afresh.
	BeginStep()
	AddNodes(ctx context.Context, nodes []Node) error
	// RemoveNodes takes nodes away, and their Pods with them.
	RemoveNodes(ctx context.Context, names []string) error
	// Store puts a typed object in the cluster as if it had always been there: no policy is asked.
	Store(ctx context.Context, resource schema.GroupResource, object metav1.Object) error
	// FailNodes makes nodes stop answering, and RecoverNodes brings back those that have.
	FailNodes(ctx context.Context, names []string) error
	RecoverNodes(ctx context.Context, names []string) error
	// APIRevision changes whenever the set of served APIs may have.
	APIRevision() int64
	// Existed reports whether the object was stored at any time since the last reset.
	Existed(resource schema.GroupResource, namespace, name string) bool
	// Objects returns the stored objects of a resource with no request, typed if client-go knows
	// the kind and unstructured otherwise. They are shared, and must not be changed.
	Objects(resource schema.GroupResource) []metav1.Object
	// RuledOut asks the scheduler which nodes each of its filters rejects for each Pod, as the
	// cluster is now. It disturbs nothing.
	RuledOut(ctx context.Context, pods []*corev1.Pod) ([][]Exclusion, error)
}

// SettleOptions adds slow conditions that few observations depend on.
type SettleOptions struct {
	// Statuses also waits for statuses that controllers write late, such as a Job's.
	Statuses bool
	// Turns asks only that every Pod has had its turn, and returns no state.
	Turns bool
	// Requests also waits for the reports that Kyverno writes after it has answered a request.
	Requests bool
	// Reports also waits for Kyverno's PolicyReports.
	Reports bool
}

// Versions are the resolved versions of a fleet's programs. What does not run is empty.
type Versions struct{ Kubernetes, Kyverno, Karmada string }

// ComponentError says that a program died or stalled, so that there can be no verdict.
type ComponentError struct {
	Component string
	// Problem completes a sentence that starts with the component's name.
	Problem string
	// Log holds its last lines of output.
	Log []string
}

func (e *ComponentError) Error() string { return fmt.Sprintf("%s %s", e.Component, e.Problem) }

// SpecError says that a program refused a setting of the topology, such as a feature gate, or that
// the objects would keep any cluster from coming to rest.
type SpecError struct{ Message string }

func (e *SpecError) Error() string { return e.Message }

// UnsupportedError says that the provider cannot express what was asked of it.
type UnsupportedError struct{ Reason string }

func (e *UnsupportedError) Error() string { return e.Reason }
