package result

import (
	"slices"
	"strings"
)

// PodID names a Pod within an observation.
type PodID struct {
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// PodState is where a Pod came to rest.
type PodState string

// The states of a settled Pod.
const (
	Running PodState = "running"
	// Pending means that the scheduler refused the Pod in the cluster's present state, or that
	// a scheduling gate holds it.
	Pending PodState = "pending"
	// Unattended means that no running scheduler has the name that the Pod asks for.
	Unattended PodState = "unattended"
	// NotStarted means that the Pod is bound but its kubelet has rejected it or cannot start it.
	NotStarted PodState = "notStarted"
	// Unreachable means that its node has failed, and that nothing has evicted it.
	Unreachable PodState = "unreachable"
	// Terminating means that it was deleted, and stays since its node has failed.
	Terminating PodState = "terminating"
	// Finished means that its containers have exited for good.
	Finished PodState = "finished"
)

// Succeeded reports whether the Pod has finished its work.
func (p Pod) Succeeded() bool {
	return p.State == Finished && strings.HasPrefix(p.Message, "Succeeded")
}

// Pod is one Pod, with the scheduler's evidence about it.
type Pod struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Owners lists the controllers above the Pod, nearest first: its ReplicaSet, then its Deployment.
	Owners []ObjectID `json:"owners,omitempty"`
	State  PodState   `json:"state"`
	Node   string     `json:"node,omitempty"`
	// Ready is set if a Service would send it requests.
	Ready bool `json:"ready,omitempty"`
	// Message says why the Pod is not running, or not ready; for a Pending Pod, in the scheduler's words.
	Message string `json:"message,omitempty"`
	// Causes are the reasons in the scheduler's verdict on a Pending Pod.
	Causes []Cause `json:"causes,omitempty"`
	// NodeLabelKeys are the node labels that the Pod's own rules mention.
	NodeLabelKeys []string `json:"nodeLabelKeys,omitempty"`
	// NodeRules is its nodeSelector and required node affinity in words, if it is Pending.
	NodeRules string `json:"nodeRules,omitempty"`
	// Attracted and Repelled are the label selectors of its Pod affinity and anti-affinity terms.
	Attracted []string `json:"attracted,omitempty"`
	Repelled  []string `json:"repelled,omitempty"`
	// TopologyKeys and Demands are only in stored results of the first version.
	TopologyKeys []string `json:"topologyKeys,omitempty"`
	Demands      string   `json:"demands,omitempty"`
	// Placement is the scheduler's decision. It is nil if the Pod has no node, or if the
	// evidence was not gathered.
	Placement *Placement `json:"placement,omitempty"`
	// RuledOut lists, for each cause that applies, the nodes whose filter rejects the Pod. A node
	// is under every cause that it fails, and the causes are in the order that the scheduler
	// tries them, so the first to list a node is the one in its verdict. For a Pod with a node it
	// covers the nodes that were not eligible, as they are now. It is nil if not gathered.
	RuledOut []Exclusion `json:"ruledOut,omitempty"`
}

// Cause is a reason for which the scheduler refuses a Pod. The names hold across versions.
type Cause string

// The causes that a scenario can name.
const (
	CauseGated           Cause = "gated"
	CauseCordoned        Cause = "cordoned"
	CauseTaint           Cause = "taint"
	CauseNodeAffinity    Cause = "nodeAffinity"
	CausePorts           Cause = "ports"
	CauseResources       Cause = "resources"
	CauseVolume          Cause = "volume"
	CauseTopologySpread  Cause = "topologySpread"
	CausePodAffinity     Cause = "podAffinity"
	CausePodAntiAffinity Cause = "podAntiAffinity"
	CauseDevices         Cause = "devices"
)

// Causes lists every cause, in the order in which the scheduler meets them.
func Causes() []Cause {
	return []Cause{
		CauseGated, CauseCordoned, CauseTaint, CauseNodeAffinity, CausePorts, CauseResources,
		CauseVolume, CauseTopologySpread, CausePodAffinity, CausePodAntiAffinity, CauseDevices,
	}
}

// Fixed reports whether the cause depends on the Pod and the node alone, and so on no tie-break.
func (c Cause) Fixed() bool {
	return c == CauseGated || c == CauseCordoned || c == CauseTaint || c == CauseNodeAffinity
}

// Shut lists, in order, the nodes that a fixed cause rules out.
func (p *Pod) Shut() []string {
	var nodes []string
	for _, exclusion := range p.RuledOut {
		if exclusion.Cause.Fixed() {
			nodes = append(nodes, exclusion.Nodes...)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Exclusion is the nodes that one cause rules out.
type Exclusion struct {
	Cause Cause    `json:"cause"`
	Nodes []string `json:"nodes"`
}

// Route says how a Pod came by its node.
type Route string

// The ways in which a Pod gets a node.
const (
	// Scheduled is the usual way: filters, then scores if more than one node passed.
	Scheduled Route = "scheduled"
	// Preempted means that the Pod displaced others. Eligible then holds the nodes where it
	// could have, and Tied those whose victims were no worse a choice.
	Preempted Route = "preempted"
	// Pinned means that the Pod named its node and the scheduler never saw it.
	Pinned Route = "pinned"
)

// Placement is the evidence of one scheduling decision, as it stood when it was made.
type Placement struct {
	// Order rises with each decision in the cluster.
	Order int   `json:"order"`
	Route Route `json:"route"`
	// Eligible are the nodes that passed the filters, sorted.
	Eligible []string `json:"eligible"`
	// Tied are the other nodes that had the same top score, sorted.
	Tied []string `json:"tied,omitempty"`
	// Scores has the best eligible nodes, best first, and is cut short on a large cluster.
	// Nothing is scored when only one node is eligible.
	Scores []NodeScore `json:"scores,omitempty"`
}

// NodeScore is the weighted score of one node, in total and by plugin.
type NodeScore struct {
	Node    string           `json:"node"`
	Total   int64            `json:"total"`
	Plugins map[string]int64 `json:"plugins,omitempty"`
}
