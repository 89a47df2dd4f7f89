package observe

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// whyItStays is about a Pod on a failed node that has not been evicted.
func (o observer) whyItStays(pod *corev1.Pod) string {
	tainted := slices.ContainsFunc(o.state.Nodes, func(node *corev1.Node) bool {
		return node.Name == pod.Spec.NodeName && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeUnreachable && taint.Effect == corev1.TaintEffectNoExecute
		})
	})
	if tainted {
		return pod.Spec.NodeName + " does not answer, and the Pod tolerates " + corev1.TaintNodeUnreachable
	}
	return pod.Spec.NodeName + " does not answer, and the node lifecycle controller evicts nothing while most of a zone, or every node, is down"
}
