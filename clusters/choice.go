package clusters

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Chooser decides what a real cluster leaves to chance. A fleet asks it one thing at a time.
type Chooser interface {
	// Choose returns the index of an option.
	Choose(choice Choice) int
}

// Choice is a moment at which a real cluster could go on in more than one way.
type Choice struct {
	// Options is never empty, and comes in the same order whenever the same steps lead here.
	Options []Option
	// Partial is set if a real cluster has further options.
	Partial bool
	// Describe puts an option in plain words, as something that happened.
	Describe func(option int) string
	// Layout is the state of the fleet before the choice.
	Layout Layout
}

// Option is one way to go on, and what it does to the layout.
type Option struct {
	// Name is the same in every run, so it has no generated name in it.
	Name        string
	Add, Remove []Fact
}

// Layout is all that the future of a fleet depends on, given the steps so far. Two layouts that
// differ only by which of some interchangeable nodes has which facts have the same future.
type Layout struct {
	Nodes []LayoutNode
	Facts []Fact
	// Coarse is set for a fleet that is too large to list its facts.
	Coarse bool
}

// LayoutNode is a node and its cluster. The node is shared, and must not be changed.
type LayoutNode struct {
	Cluster string
	*corev1.Node
}

// Fact is one thing that holds of a node or, without one, of a cluster. It may hold several times.
type Fact struct {
	Cluster, Node string
	// Workload is set if the fact puts something of that workload on the node, and Revision tells
	// its old Pods from its new.
	Workload, Revision string
	// What is equal for things that no program tells apart.
	What string
}

// Rehearser has the scheduler place Pods again in its own view alone, which takes a tenth of the
// time of a reset and a replay. Turns are counted as in [State.Turns].
type Rehearser interface {
	// CanRehearse reports whether the turns from that one on did nothing but add Pods.
	CanRehearse(from int) bool
	// Rewind takes those Pods away. The cluster must be left alone until EndRehearsal.
	Rewind(ctx context.Context, from int) error
	// Rehearse takes the next of those turns again. It returns nil if a Pod found no node.
	Rehearse(ctx context.Context, from, to int) (map[types.UID]Move, error)
	EndRehearsal(ctx context.Context) error
}

// Move is where a Pod went in a rehearsal.
type Move struct {
	Node     string
	Decision Decision
}

// NodesAnnotation lists the nodes of the first Pods of a workload, or that of a bare Pod, with spaces
// between: NODE for any Pod, or POD=NODE. Each counts only if it passes the scheduler's filters.
const NodesAnnotation = "landfall.test/nodes"
