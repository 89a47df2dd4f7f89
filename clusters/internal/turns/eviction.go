package turns

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// EvictionOrder sorts the Pods of a drain, and has the chooser order those that share a budget
// which lets only some of them go.
func (t *Turns) EvictionOrder(pods []*corev1.Pod) []*corev1.Pod {
	pods = t.sorted(slices.Clone(pods))
	var rivals []*corev1.Pod
	for _, budget := range journal.List[*policyv1.PodDisruptionBudget](t.Journal, journal.DisruptionBudgets) {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		covered := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return err != nil || pod.Namespace != budget.Namespace || !selector.Matches(labels.Set(pod.Labels))
		})
		if allowed := int(budget.Status.DisruptionsAllowed); allowed > 0 && allowed < len(covered) && len(t.distinct(covered)) > 1 {
			rivals = append(rivals, covered...)
		}
	}
	rivals = t.distinct(t.sorted(rivals))
	facts := make([]clusters.Fact, len(rivals))
	for i, rival := range rivals {
		facts[i] = t.podFact(rival, "evicted", rival.Spec.NodeName)
	}
	places := map[string]int{}
	for place, i := range t.order(facts, func(i, _ int) string { return rivals[i].Name + " was evicted before others under its budget" }) {
		places[t.class(rivals[i])] = place
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return places[t.class(a)] - places[t.class(b)] })
	return pods
}
