package observe

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// noteEmptied finds the nodes that a controller's Pod would have had to leave, had it gone there.
func (h *History) noteEmptied(state clusters.State, drained string) {
	evicts := func(taint *corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }
	for _, node := range state.Nodes {
		if node.Name != drained && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return evicts(&taint) }) {
			continue
		}
		if h.emptied == nil {
			h.emptied = map[string]map[types.UID]bool{}
		}
		if h.emptied[node.Name] == nil {
			h.emptied[node.Name] = map[types.UID]bool{}
		}
		for _, pod := range state.Pods {
			_, tied := slices.BinarySearch(state.Decisions[pod.UID].Tied, node.Name)
			if !tied || metav1.GetControllerOfNoCopy(pod) == nil {
				continue
			}
			_, untolerated := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, evicts, true)
			if untolerated || node.Name == drained {
				h.emptied[node.Name][pod.UID] = true
			}
		}
	}
}

// dropMootTies forgets ties with such nodes. Either way the Pod is not there now, and keeping the
// tie would make a verdict depend on which way it went.
func (h *History) dropMootTies(pod *corev1.Pod, placement *result.Placement) {
	if placement != nil && len(h.emptied) > 0 {
		placement.Tied = slices.DeleteFunc(slices.Clone(placement.Tied), func(node string) bool { return h.emptied[node][pod.UID] })
	}
}
