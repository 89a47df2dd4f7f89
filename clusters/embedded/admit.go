package embedded

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// admission makes the checks with which a kubelet rejects a Pod, and which kwok lacks. They
// matter only for a Pod that named its node: the scheduler has made them for every other.
type admission struct {
	journal *journal.Journal

	mu sync.Mutex
	// answers has why each such Pod was rejected, or nothing if it was admitted.
	answers map[types.UID]string
}

// decide returns the reason for rejecting the Pod, if there is one.
func (a *admission) decide(pod *corev1.Pod) string {
	if !a.journal.Pinned(pod.UID) {
		return ""
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if answer, given := a.answers[pod.UID]; given {
		return answer
	}
	maps.DeleteFunc(a.answers, func(uid types.UID, _ string) bool { return a.journal.ByUID(uid) == nil })
	neighbours := slices.DeleteFunc(journal.List[*corev1.Pod](a.journal, journal.Pods), func(other *corev1.Pod) bool {
		answer, given := a.answers[other.UID]
		return other.Spec.NodeName != pod.Spec.NodeName || journal.Finished(other) || answer != "" || !given && a.journal.Pinned(other.UID)
	})
	if node, ok := journal.Get[*corev1.Node](a.journal, journal.Nodes, "", pod.Spec.NodeName); ok {
		a.answers[pod.UID] = rejection(pod, node, neighbours)
	}
	return a.answers[pod.UID]
}

func (a *admission) answer(pod types.UID) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.answers[pod]
}

func rejection(pod *corev1.Pod, node *corev1.Node, neighbours []*corev1.Pod) string {
	const rejected = "the kubelet rejects it: "
	if fits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !fits {
		return rejected + "NodeAffinity"
	}
	needs := requestsOf(pod)
	for _, other := range neighbours {
		for name, amount := range requestsOf(other) {
			if need, needed := needs[name]; needed {
				need.Add(amount)
				needs[name] = need
			}
		}
		for _, port := range hostPorts(other) {
			if slices.ContainsFunc(hostPorts(pod), func(own corev1.ContainerPort) bool { return conflict(own, port) }) {
				return rejected + fmt.Sprintf("NodePorts (%d is taken)", port.HostPort)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if need := needs[name]; need.Cmp(node.Status.Allocatable[name]) > 0 {
			return rejected + "OutOf" + string(name)
		}
	}
	return ""
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = apiresource.MustParse("1")
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount apiresource.Quantity) bool { return amount.IsZero() })
	return requests
}

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for _, container := range pod.Spec.Containers {
		ports = append(ports, container.Ports...)
	}
	return slices.DeleteFunc(ports, func(port corev1.ContainerPort) bool { return port.HostPort == 0 })
}

func conflict(a, b corev1.ContainerPort) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP))
}
