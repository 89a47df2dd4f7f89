package scenario

import (
	"encoding/json"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
)

// Expectation is a claim about one observation: a pointer to one of the Expect types.
type Expectation interface{ Common() *Base }

// Base is what every expectation has.
type Base struct {
	// Cluster is the member that the expectation names. Empty means the step's.
	Cluster string
	Source  result.Position
	// Lines has the line of each field that was written, by its name in the file.
	Lines map[string]int
}

// Common returns the fields that every expectation has.
func (b *Base) Common() *Base { return b }

// Count is a number or a range. A nil bound is open; a plain number sets both.
type Count struct{ Min, Max *int }

// NodeSet is a list of node names or, if Selector is not nil, a label selector.
type NodeSet struct {
	Names    []string
	Selector labels.Selector
}

// PodSet is the Pods of a workload or, if Selector is not nil, those that it selects.
type PodSet struct {
	Ref      Ref
	Selector labels.Selector
	// Namespace goes with Selector. Empty means the step's.
	Namespace string
}

// ExpectPods is about how many Pods run and wait, where, and why.
type ExpectPods struct {
	Base
	Pods             PodSet
	Running, Pending *Count
	Because          []Because
	Message          *regexp.Regexp
	Nodes, NotNodes  *NodeSet
	Eligible         *NodeSet
	// PerNode is nil if it was not written.
	PerNode         map[string]Count
	Where           []Where
	Spread          *Spread
	With, ApartFrom *Relation
	Evicted         *Count
	Rollout         result.Rollout
	Refused         *regexp.Regexp
}

// Because is one cause of being Pending and, optionally, exactly the nodes that it rules out.
type Because struct {
	Cause result.Cause
	Nodes *NodeSet
}

// Where counts the Pods on a set of nodes.
type Where struct {
	Nodes NodeSet
	Count Count
}

// Spread is about how Pods or copies divide between the values of a label.
type Spread struct {
	By                    string
	MaxPerDomain, MaxSkew *int
	Domains               *Count
}

// Relation compares the domains of two sets of Pods.
type Relation struct {
	Pods PodSet
	By   string
}

// ExpectAdmission is about the answer to a request of the same step.
type ExpectAdmission struct {
	Base
	Ref              Ref
	Verdict          result.Verdict
	Policy, Rule     string
	Message, Warning *regexp.Regexp
}

// ExpectPropagation is about which members hold an object.
type ExpectPropagation struct {
	Base
	Ref Ref
	// Clusters is nil if it was not written, and empty but not nil for "nowhere".
	Clusters    []string
	NotClusters []string
	Spread      *Spread
	// Replicas is nil if it was not written.
	Replicas map[string]Count
	// Policy is a name, or kind/name.
	Policy  string
	Message *regexp.Regexp
}

// ExpectCaptures is about exactly which objects a propagation policy carries, dependencies included.
type ExpectCaptures struct {
	Base
	Policy  Ref
	Objects []Ref
}

// ExpectObject is about the stored form of an object.
type ExpectObject struct {
	Base
	Ref     Ref
	Matches json.RawMessage
	Absent  bool
}

// ExpectReport is about an entry of Kyverno's PolicyReports.
type ExpectReport struct {
	Base
	Ref          Ref
	Policy, Rule string
	// Result is pass, fail, warn, error or skip.
	Result string
}

// ExpectDrain is about whether a disruption budget blocked the step's drain.
type ExpectDrain struct {
	Base
	Ref     Ref
	Blocked bool
}
