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
	Cluster string `key:"cluster" doc:"The member to look at. By default the step's."`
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

// PodSet is the Pods of a workload or, if Selector is not nil, those that it selects. With All it
// is every workload and bare Pod, each judged by itself.
type PodSet struct {
	All      bool
	Ref      Ref
	Selector labels.Selector
	// Namespace goes with Selector or All. Empty means the step's or, with All, every one.
	Namespace string
}

// ExpectPods is about how many Pods run and wait, where, and why.
type ExpectPods struct {
	Base
	Pods        PodSet         `key:"pods,required" doc:"A workload or Pod, a selector of Pods, a namespace, or all."`
	Running     *Count         `key:"running" doc:"How many Pods run. By default at least one."`
	Pending     *Count         `key:"pending" doc:"How many Pods the scheduler has refused. By default none."`
	CannotStart *Count         `key:"cannotStart" doc:"How many Pods have a node but cannot start. By default none."`
	Because     []Because      `key:"because" doc:"The causes in the verdict on every Pending Pod."`
	Message     *regexp.Regexp `key:"message" doc:"Matches the scheduler's verdict on every Pending Pod or, with cannotStart, why each cannot start."`
	Nodes       *NodeSet       `key:"nodes" doc:"Every Pod is on one of these nodes."`
	NotNodes    *NodeSet       `key:"notNodes" doc:"No Pod is on any of these nodes."`
	Eligible    *NodeSet       `key:"eligible" doc:"Exactly the nodes that passed the scheduler's filters."`
	// PerNode is nil if it was not written.
	PerNode   map[string]Count `key:"perNode" doc:"The Pods on each node. No other node has any."`
	Where     []Where          `key:"where" doc:"The Pods on each of some sets of nodes."`
	Spread    *Spread          `key:"spread" doc:"How the Pods divide between the values of a node label."`
	With      *Relation        `key:"with" doc:"Every Pod shares a domain with those Pods."`
	ApartFrom *Relation        `key:"apartFrom" doc:"No Pod shares a domain with those Pods."`
	Evicted   *Count           `key:"evicted" doc:"How many running Pods were removed during the step."`
	Available *Count           `key:"available" doc:"The fewest Pods that were ready at any moment of the step."`
	Rollout   result.Rollout   `key:"rollout" doc:"Whether the workload reached its latest revision."`
	Refused   *regexp.Regexp   `key:"refused" doc:"Matches the API server's answer to a controller that may not create the Pods, or to any other refused request about them."`
}

// MessageIsOfStart reports whether Message is about the Pods that cannot start, and not the Pending ones.
func (e *ExpectPods) MessageIsOfStart() bool {
	return e.Message != nil && e.CannotStart != nil && (e.CannotStart.Max == nil || *e.CannotStart.Max > 0)
}

// Because is one cause of being Pending and, optionally, exactly the nodes that it rules out.
type Because struct {
	Cause result.Cause
	Nodes *NodeSet
}

// Where counts the Pods on a set of nodes.
type Where struct {
	Nodes NodeSet `key:"nodes,required" doc:"Names or a label selector."`
	Count Count   `key:"count,required" doc:"How many Pods they hold together."`
}

// Spread is about how Pods or copies divide between the values of a label.
type Spread struct {
	By           string `key:"by,required" doc:"The label whose values are the domains."`
	MaxPerDomain *int   `key:"maxPerDomain" doc:"The most in any one domain."`
	MaxSkew      *int   `key:"maxSkew" doc:"The largest difference between two domains."`
	Domains      *Count `key:"domains" doc:"How many domains hold any."`
}

// Relation compares the domains of two sets of Pods.
type Relation struct {
	Pods PodSet `key:"pods,required" doc:"The other Pods."`
	By   string `key:"by,required" doc:"The node label whose values are the domains."`
}

// ExpectAdmission is about the answer to a request of the same step.
type ExpectAdmission struct {
	Base
	Ref     Ref            `key:"admission,required" doc:"An object that this step sent."`
	Verdict result.Verdict `key:"verdict,required" doc:"The API server's answer."`
	Policy  string         `key:"policy" doc:"The policy that denied it."`
	Rule    string         `key:"rule" doc:"The rule that denied it."`
	Message *regexp.Regexp `key:"message" doc:"Matches the refusal."`
	Warning *regexp.Regexp `key:"warning" doc:"Matches a warning in the answer."`
}

// ExpectPropagation is about which members hold an object.
type ExpectPropagation struct {
	Base
	Ref Ref `key:"propagation,required" doc:"An object of the Karmada control plane."`
	// Clusters is nil if it was not written, and empty but not nil for "nowhere".
	Clusters    []string `key:"clusters" doc:"Exactly the members that hold it; [] for none."`
	NotClusters []string `key:"notClusters" doc:"Members that do not hold it."`
	Spread      *Spread  `key:"spread" doc:"How it divides by cluster, region, zone, provider or a label."`
	// Replicas is nil if it was not written.
	Replicas map[string]Count `key:"replicas" doc:"Its replicas in each member."`
	// Policy is a name, or kind/name.
	Policy  string         `key:"policy" doc:"The name, or kind/name, of the policy that claimed it."`
	Message *regexp.Regexp `key:"message" doc:"Matches Karmada's reason for not scheduling it."`
}

// ExpectCaptures is about exactly which objects a propagation policy carries, dependencies included.
type ExpectCaptures struct {
	Base
	Policy  Ref   `key:"captures,required" doc:"A propagation policy."`
	Objects []Ref `key:"objects,required" doc:"Exactly the objects that it carries; [] for none."`
}

// ExpectObject is about the stored form of an object.
type ExpectObject struct {
	Base
	Ref     Ref             `key:"object,required" doc:"A stored object."`
	Matches json.RawMessage `key:"matches" doc:"A part of the object."`
	Absent  bool            `key:"absent" doc:"The object existed and is gone, or was refused."`
}

// ExpectReport is about an entry of Kyverno's PolicyReports.
type ExpectReport struct {
	Base
	Ref    Ref    `key:"report,required" doc:"An object that Kyverno reports on."`
	Policy string `key:"policy" doc:"The entry's policy."`
	Rule   string `key:"rule" doc:"The entry's rule."`
	// Result is pass, fail, warn, error or skip.
	Result string `key:"result,required" doc:"The entry's result."`
}

// ExpectDrain is about whether a disruption budget blocked the step's drain.
type ExpectDrain struct {
	Base
	Nodes   NodeTargets `key:"drain,required" doc:"Nodes that this step drains."`
	Blocked bool        `key:"blocked,required" doc:"Whether a disruption budget blocked the drain of any of them."`
}
