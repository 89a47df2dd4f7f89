package embedded

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// rejection is a kubelet's reason for not admitting a Pod. The zero value admits it.
type rejection struct{ reason, message string }

// safeSysctls has the sysctls that a kubelet allows by default, each with the first Kubernetes 1.x that does.
var safeSysctls = map[string]int{
	"kernel.shm_rmid_forced": 0, "net.ipv4.ip_local_port_range": 0, "net.ipv4.tcp_syncookies": 0, "net.ipv4.ping_group_range": 0,
	"net.ipv4.ip_unprivileged_port_start": 0, "net.ipv4.ip_local_reserved_ports": 0, "net.ipv4.tcp_fin_timeout": 0,
	"net.ipv4.tcp_keepalive_time": 0, "net.ipv4.tcp_keepalive_intvl": 0, "net.ipv4.tcp_keepalive_probes": 0,
	"net.ipv4.tcp_rmem": 32, "net.ipv4.tcp_wmem": 32,
}

// admit makes the checks with which a kubelet rejects a Pod, and which kwok lacks.
func admit(j *journal.Journal, minor int, pod *corev1.Pod) rejection {
	node, ok := journal.Get[*corev1.Node](j, journal.Nodes, "", pod.Spec.NodeName)
	if !ok {
		return rejection{}
	}
	if rejected := supports(node, minor, pod); rejected.reason != "" || !j.Pinned(pod.UID) {
		// The scheduler has seen to it that any other Pod fits.
		return rejected
	}
	var admitted, earlier []*corev1.Pod
	for _, other := range journal.List[*corev1.Pod](j, journal.Pods) {
		switch {
		case other.Spec.NodeName != node.Name || other.UID == pod.UID || journal.Finished(other):
		case other.Status.Phase == corev1.PodRunning || !j.Pinned(other.UID):
			admitted = append(admitted, other)
		case j.BoundAt(other.UID) < j.BoundAt(pod.UID):
			earlier = append(earlier, other)
		}
	}
	slices.SortFunc(earlier, func(a, b *corev1.Pod) int { return cmp.Compare(j.BoundAt(a.UID), j.BoundAt(b.UID)) })
	for _, other := range earlier {
		if cmp.Or(supports(node, minor, other), fits(node, admitted, other)).reason == "" {
			admitted = append(admitted, other)
		}
	}
	return fits(node, admitted, pod)
}

// supports makes the checks that the scheduler does not.
func supports(node *corev1.Node, minor int, pod *corev1.Pod) rejection {
	if context := pod.Spec.SecurityContext; context != nil {
		for _, sysctl := range context.Sysctls {
			name := strings.ReplaceAll(sysctl.Name, "/", ".")
			if since, safe := safeSysctls[name]; !safe || minor < since {
				return rejection{"SysctlForbidden", fmt.Sprintf("forbidden sysctl: %q not allowlisted", name)}
			}
		}
	}
	system := cmp.Or(node.Status.NodeInfo.OperatingSystem, string(corev1.Linux))
	if label, labelled := pod.Labels[corev1.LabelOSStable]; labelled && label != system {
		message := fmt.Sprintf("its label %s is %s, and the node runs %s", corev1.LabelOSStable, label, system)
		return rejection{"PodOSSelectorNodeLabelDoesNotMatch", message}
	}
	if pod.Spec.OS != nil && string(pod.Spec.OS.Name) != system {
		return rejection{"PodOSNotSupported", fmt.Sprintf("it is for %s, and the node runs %s", pod.Spec.OS.Name, system)}
	}
	return rejection{}
}

func fits(node *corev1.Node, neighbours []*corev1.Pod, pod *corev1.Pod) rejection {
	needs := requestsOf(pod)
	var ports []corev1.ContainerPort
	for _, other := range neighbours {
		for name, amount := range requestsOf(other) {
			if need, needed := needs[name]; needed {
				need.Add(amount)
				needs[name] = need
			}
		}
		ports = append(ports, hostPorts(other)...)
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		// An extended resource that the node lacks may be the cluster's, so a kubelet passes over it.
		has, listed := node.Status.Allocatable[name]
		extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
		if need := needs[name]; need.Cmp(has) > 0 && (listed || !extended) {
			return rejection{"OutOf" + string(name), fmt.Sprintf("the node's Pods would request %s of %s, and it has %s", &need, name, &has)}
		}
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
		return rejection{"NodeAffinity", "the node does not match its node selector or affinity"}
	}
	for _, own := range hostPorts(pod) {
		if slices.ContainsFunc(ports, func(port corev1.ContainerPort) bool { return conflict(own, port) }) {
			return rejection{"NodePorts", fmt.Sprintf("host port %d is taken", own.HostPort)}
		}
	}
	evicts := func(taint *corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }
	taint, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, evicts, true)
	if found {
		return rejection{"TaintToleration", "it does not tolerate the taint " + taint.ToString()}
	}
	return rejection{}
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = apiresource.MustParse("1")
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount apiresource.Quantity) bool { return amount.IsZero() })
	return requests
}

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for _, container := range pod.Spec.InitContainers {
		if container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			ports = append(ports, container.Ports...)
		}
	}
	for _, container := range pod.Spec.Containers {
		ports = append(ports, container.Ports...)
	}
	return slices.DeleteFunc(ports, func(port corev1.ContainerPort) bool { return port.HostPort == 0 })
}

func conflict(a, b corev1.ContainerPort) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP))
}
