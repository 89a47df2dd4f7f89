package result

import (
	"encoding/json"
	"strings"
)

// Observation is the settled state of every cluster after one step.
type Observation struct {
	// Clusters has the control plane first, then each member.
	Clusters []Cluster `json:"clusters"`
	// Requests are the writes that the step sent, in order.
	Requests []Request `json:"requests,omitempty"`
	// Drain is set when the step drained a node.
	Drain *Drain `json:"drain,omitempty"`
	// Propagations has every object of the scenario on a Karmada control plane, claimed or not.
	Propagations []Propagation `json:"propagations,omitempty"`
}

// Cluster is the state of one cluster.
type Cluster struct {
	// Name is empty for the control plane.
	Name string `json:"name,omitempty"`
	// Member is how Karmada sees this cluster.
	Member    *Member    `json:"member,omitempty"`
	Nodes     []Node     `json:"nodes,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	Pods      []Pod      `json:"pods,omitempty"`
	// NotPlaced are the objects whose Pods would be made by a controller that is not running.
	NotPlaced []NotPlaced `json:"notPlaced,omitempty"`
	// Evicted are the Pods that were running and were removed during the step.
	Evicted []Pod `json:"evicted,omitempty"`
	// Readiness has each time in the step that a Pod became ready, or ceased to be.
	Readiness []ReadinessChange `json:"readiness,omitempty"`
	// Refusals are the requests of controllers, the scheduler and kubelets that the API server turns
	// down, apart from those in [Workload.Refused].
	Refusals []Refusal `json:"refusals,omitempty"`
	// Objects are those that an object expectation of the step names, if they exist.
	Objects []Object `json:"objects,omitempty"`
	// Reports are the entries of Kyverno's PolicyReports, where the scenario asks for them.
	Reports []PolicyResult `json:"reports,omitempty"`
	// Mutated has the copies that differ from their templates, and the objects that the step's policies changed in place.
	Mutated []Mutated `json:"mutated,omitempty"`
}

// NotPlaced is an object that would have Pods in a real cluster, and has none here.
type NotPlaced struct {
	Object ObjectID `json:"object"`
	Reason string   `json:"reason"`
}

// ObjectID names an object within one cluster.
type ObjectID struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String writes the ID as a scenario would refer to it.
func (id ObjectID) String() string {
	ref := strings.ToLower(id.Kind) + "/" + id.Name
	if id.Namespace == "" || id.Namespace == "default" {
		return ref
	}
	return id.Namespace + "/" + ref
}

// Node is one node as the scheduler sees it.
type Node struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are written as key=value:Effect.
	Taints      []string          `json:"taints,omitempty"`
	Allocatable map[string]string `json:"allocatable,omitempty"`
	// Requested sums the requests of the Pods on it that have not finished, and counts them as "pods".
	Requested map[string]string `json:"requested,omitempty"`
	Cordoned  bool              `json:"cordoned,omitempty"`
	// Failed is set if it does not answer.
	Failed bool `json:"failed,omitempty"`
}

// Rollout says whether a workload reached its latest revision.
type Rollout string

// The states of a rollout. A workload that has no rollouts, such as a Job, has neither.
const (
	RolloutComplete Rollout = "complete"
	RolloutStuck    Rollout = "stuck"
)

// Workload is a Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job or
// CronJob. A bare Pod has no entry.
type Workload struct {
	ID ObjectID `json:"id"`
	// Owners lists the workloads above this one, nearest first.
	Owners []ObjectID `json:"owners,omitempty"`
	// PodLabels are the labels of its Pod template.
	PodLabels map[string]string `json:"podLabels,omitempty"`
	Desired   int               `json:"desired"`
	Rollout   Rollout           `json:"rollout,omitempty"`
	// RolloutMessage is what kubectl rollout status would print.
	RolloutMessage string `json:"rolloutMessage,omitempty"`
	// Refused is the API server's answer to a controller that cannot create the Pods.
	Refused string `json:"refused,omitempty"`
}

// Refusal is the API server's answer to a request that a program of the cluster makes.
type Refusal struct {
	// Object is what the request is about or, if it creates, the owner of what it would create.
	Object ObjectID          `json:"object"`
	Owners []ObjectID        `json:"owners,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// By names the sender, such as "deployment-controller".
	By string `json:"by"`
	// Verb and Resource are as in a role: "update", "replicasets/status".
	Verb     string   `json:"verb"`
	Resource string   `json:"resource"`
	Message  string   `json:"message"`
	Denials  []Denial `json:"denials,omitempty"`
}

func (r Refusal) String() string {
	return r.By + " may not " + r.Verb + " " + r.Resource + ": " + r.Message
}

// Object is the stored form of an object. In a finished result a Secret has no values.
type Object struct {
	ID      ObjectID        `json:"id"`
	Content json.RawMessage `json:"content"`
	// Schema is that of a custom resource's CRD, to judge it by. It is not stored.
	Schema json.RawMessage `json:"-"`
}

// Drain is the outcome of draining nodes.
type Drain struct {
	Cluster string `json:"cluster,omitempty"`
	// Node is the node or, of several, the first that was blocked.
	Node string `json:"node"`
	// Nodes has them all, if there were several.
	Nodes []string `json:"nodes,omitempty"`
	// Blocked lists the Pods that could not be evicted once nothing else would change.
	Blocked []BlockedEviction `json:"blocked,omitempty"`
}

// BlockedEviction is a Pod that a disruption budget, a policy or a finalizer keeps on its node.
type BlockedEviction struct {
	Pod PodID `json:"pod"`
	// Node is set if several were drained.
	Node    string `json:"node,omitempty"`
	Message string `json:"message"`
}

// Block notes a Pod that stays on its node.
func (d *Drain) Block(namespace, pod, node, message string) {
	if len(d.Nodes) == 0 {
		node = ""
	}
	d.Blocked = append(d.Blocked, BlockedEviction{Pod: PodID{Cluster: d.Cluster, Namespace: namespace, Name: pod}, Node: node, Message: message})
}

// All lists the nodes that were drained.
func (d *Drain) All() []string {
	if len(d.Nodes) > 0 {
		return d.Nodes
	}
	return []string{d.Node}
}

// Cluster finds a cluster by name.
func (o *Observation) Cluster(name string) *Cluster {
	for i := range o.Clusters {
		if o.Clusters[i].Name == name {
			return &o.Clusters[i]
		}
	}
	return nil
}

// ReadinessChange is about one of a cluster's Pods or Evicted.
type ReadinessChange struct {
	// Order rises with each change of the step, in whichever cluster.
	Order     int    `json:"order"`
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Ready     bool   `json:"ready,omitempty"`
}
