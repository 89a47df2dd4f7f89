package clusters

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ReservedName is in the name or namespace of every object that Landfall keeps for its own use.
const ReservedName = "kube-landfall"

// RejectedPod opens the status message of a Pod that its kubelet did not admit.
const RejectedPod = "Pod was rejected: "

// State is one cluster at rest. Its objects are shared, and must not be changed.
type State struct {
	Nodes []*corev1.Node
	Pods  []*corev1.Pod
	// Workloads are the typed Deployments, ReplicaSets, StatefulSets, DaemonSets, Jobs, CronJobs
	// and ReplicationControllers.
	Workloads []metav1.Object
	// Stopped lists, in order, every running Pod that was removed since the last reset.
	Stopped []*corev1.Pod
	// Readiness has the changes since [Cluster.BeginStep], in order.
	Readiness []ReadinessChange
	// Controllers maps a workload, present or deleted, to the workload that controls it.
	Controllers map[types.UID]metav1.OwnerReference
	// Refusals maps a workload to the API server's present answer to its controller.
	Refusals map[types.UID]string
	// RefusedRequests has those, and every other request of a program that the API server turns down.
	RefusedRequests []Refusal
	// NotStarted maps a bound Pod to the reason why its kubelet cannot start it.
	NotStarted map[types.UID]string
	// Decisions maps a Pod to the scheduler's evidence. It is empty if none was gathered.
	Decisions map[types.UID]Decision
	// Turns counts those that a steered cluster has taken since the last reset.
	Turns int
	// Schedulers are the scheduler names that the cluster serves.
	Schedulers []string
	// Federation is set for a Karmada control plane.
	Federation *Federation
}

// Refusal is the API server's present answer to a controller, the scheduler or a kubelet.
type Refusal struct {
	// Object is what the request is about. For one that creates, it is the owner of what would be created.
	Object metav1.Object
	// By names the sender, such as "replicaset-controller".
	By string
	// Verb and Resource are as in a role: "update", "replicasets/status".
	Verb, Resource string
	Message        string
}

// Decision is the evidence of how one Pod came by its node.
type Decision struct {
	// Order rises with each decision.
	Order int
	// Pinned is set when the Pod named its node, and Preempted when it displaced others.
	Pinned, Preempted bool
	// Eligible are the nodes that passed the filters, and Tied the others that were as good as
	// the chosen one. Both are sorted.
	Eligible, Tied []string
	// Scores has the best nodes, best first.
	Scores []Score
}

// Score is the weighted score of one node, in total and by plugin.
type Score struct {
	Node    string
	Total   int64
	Plugins map[string]int64
}

// Exclusion is the nodes that one of the scheduler's filters rejects.
type Exclusion struct {
	// Cause is the filter's name in scenarios, such as "taint".
	Cause string
	Nodes []string
}

// ReadinessChange is a moment at which a Pod became ready, or ceased to be.
type ReadinessChange struct {
	Pod   *corev1.Pod
	Ready bool
	// Order rises with each change, in whichever cluster.
	Order int64
}

// IsReady reports whether a Service would send requests to the Pod.
func IsReady(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
}

// IsLost reports whether the node lifecycle controller has given up hearing from the node.
func IsLost(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionUnknown
	})
}
