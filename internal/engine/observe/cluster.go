// Package observe turns the state of a settled cluster into an observation.
package observe

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// Cluster describes the state after a step, before which that many Pods had been stopped. Its Pods
// are those of [Living], in order.
func Cluster(name string, state clusters.State, stoppedBefore int) result.Cluster {
	o := observer{state: state, nodes: map[string]bool{}, lost: lostNodes(state), owners: map[types.UID][]result.ObjectID{}}
	cluster := result.Cluster{Name: name}
	requested := requestsByNode(state.Pods)
	for _, node := range state.Nodes {
		o.nodes[node.Name] = true
		cluster.Nodes = append(cluster.Nodes, nodeOf(node, requested[node.Name]))
	}
	for _, pod := range Living(state) {
		cluster.Pods = append(cluster.Pods, o.pod(pod))
	}
	for _, pod := range state.Stopped[stoppedBefore:] {
		evicted := o.pod(pod)
		evicted.State, evicted.Message, evicted.Ready = result.Running, "", false
		cluster.Evicted = append(cluster.Evicted, evicted)
	}
	cluster.Workloads, cluster.Refusals = o.workloads(), o.refusals()
	return cluster
}

// Living leaves out the Pods that have been stopped, and that only a finalizer keeps listed. On a failed
// node nothing has stopped them.
func Living(state clusters.State) []*corev1.Pod {
	lost := lostNodes(state)
	return slices.DeleteFunc(slices.Clone(state.Pods), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil && !lost[pod.Spec.NodeName]
	})
}

func lostNodes(state clusters.State) map[string]bool {
	lost := map[string]bool{}
	for _, node := range state.Nodes {
		if clusters.IsLost(node) {
			lost[node.Name] = true
		}
	}
	return lost
}

type observer struct {
	state       clusters.State
	nodes, lost map[string]bool
	owners      map[types.UID][]result.ObjectID
}

// maxOwners stops a cycle of owner references.
const maxOwners = 8

func (o observer) ownersOf(object metav1.Object) []result.ObjectID {
	first := metav1.GetControllerOfNoCopy(object)
	if first == nil {
		return nil
	}
	chain, known := o.owners[first.UID]
	for owner, more := *first, !known; more && len(chain) < maxOwners; owner, more = o.state.Controllers[owner.UID] {
		group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
		chain = append(chain, result.ObjectID{Group: group, Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name})
	}
	o.owners[first.UID] = chain
	return chain
}

func requestsByNode(pods []*corev1.Pod) map[string]corev1.ResourceList {
	sums := map[string]corev1.ResourceList{}
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
			requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
			for name, amount := range sums[pod.Spec.NodeName] {
				amount.Add(requests[name])
				requests[name] = amount
			}
			sums[pod.Spec.NodeName] = requests
		}
	}
	return sums
}

func nodeOf(node *corev1.Node, requested corev1.ResourceList) result.Node {
	observed := result.Node{Name: node.Name, Labels: node.Labels, Cordoned: node.Spec.Unschedulable, Allocatable: map[string]string{}}
	observed.Failed = clusters.IsLost(node)
	for _, taint := range node.Spec.Taints {
		observed.Taints = append(observed.Taints, taint.ToString())
	}
	for name, amount := range node.Status.Allocatable {
		observed.Allocatable[string(name)] = amount.String()
	}
	if len(requested) > 0 {
		observed.Requested = map[string]string{}
	}
	for name, amount := range requested {
		observed.Requested[string(name)] = amount.String()
	}
	return observed
}

// Moved returns the observation of a state with some of its Pods on other nodes.
func Moved(cluster result.Cluster, state clusters.State, moves map[types.UID]clusters.Move) result.Cluster {
	cluster.Pods = slices.Clone(cluster.Pods)
	for i, pod := range Living(state) {
		move, moved := moves[pod.UID]
		if !moved {
			continue
		}
		observed := &cluster.Pods[i]
		observed.Node, observed.Placement, observed.Labels = move.Node, placementOf(move.Decision), maps.Clone(observed.Labels)
		// The API server copies these from the node.
		for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
			at := slices.IndexFunc(cluster.Nodes, func(node result.Node) bool { return node.Name == move.Node })
			if _, copied := observed.Labels[key]; copied {
				observed.Labels[key] = cluster.Nodes[at].Labels[key]
			}
		}
	}
	return cluster
}
