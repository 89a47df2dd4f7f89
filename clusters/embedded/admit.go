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

// doorman makes the checks with which a kubelet turns a Pod away, and which kwok lacks. They
// matter only for a Pod that named its node: the scheduler has made them for every other.
type doorman struct {
	journal *journal.Journal

	mu sync.Mutex
	// answers has why each such Pod was turned away, or nothing if it was let in.
	answers map[types.UID]string
}

// decide returns the reason for turning the Pod away, if there is one.
func (d *doorman) decide(pod *corev1.Pod) string {
	if !d.journal.Pinned(pod.UID) {
		return ""
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if answer, given := d.answers[pod.UID]; given {
		return answer
	}
	maps.DeleteFunc(d.answers, func(uid types.UID, _ string) bool { return d.journal.ByUID(uid) == nil })
	neighbours := slices.DeleteFunc(journal.List[*corev1.Pod](d.journal, journal.Pods), func(other *corev1.Pod) bool {
		answer, given := d.answers[other.UID]
		return other.Spec.NodeName != pod.Spec.NodeName || journal.Finished(other) || answer != "" || !given && d.journal.Pinned(other.UID)
	})
	if node, ok := journal.Get[*corev1.Node](d.journal, journal.Nodes, "", pod.Spec.NodeName); ok {
		d.answers[pod.UID] = objection(pod, node, neighbours)
	}
	return d.answers[pod.UID]
}

func (d *doorman) answer(pod types.UID) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.answers[pod]
}

func objection(pod *corev1.Pod, node *corev1.Node, neighbours []*corev1.Pod) string {
	const rejected = "the kubelet rejects it: "
	if fits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !fits {
		return rejected + "NodeAffinity"
	}
	needs := demands(pod)
	for _, other := range neighbours {
		for name, amount := range demands(other) {
			if need, needed := needs[name]; needed {
				need.Add(amount)
				needs[name] = need
			}
		}
		for _, port := range hostPorts(other) {
			if slices.ContainsFunc(hostPorts(pod), func(own corev1.ContainerPort) bool { return clash(own, port) }) {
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

func demands(pod *corev1.Pod) corev1.ResourceList {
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

func clash(a, b corev1.ContainerPort) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP))
}
