package turns

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Pods that are evicted together do not go at one moment, and a successor may be placed in between.
// That matters to topology spread alone, which counts a Pod until its eviction. Every other rule
// counts it until it has stopped.

// spreadCounts reports whether a Pod, or its successor, is spread with regard to another.
func (t *Turns) spreadCounts(pod, other *corev1.Pod) bool {
	if pod.UID == other.UID || pod.Namespace != other.Namespace || metav1.GetControllerOfNoCopy(pod) == nil || targetOf(pod) != "" {
		return false
	}
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		// By default replicas are spread over hosts, to which one that is closed makes no difference, and over zones.
		node, exists := journal.Get[*corev1.Node](t.Journal, journal.Nodes, "", other.Spec.NodeName)
		return ownerOf(pod) == ownerOf(other) && exists && node.Labels[corev1.LabelTopologyZone] != ""
	}
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(constraint corev1.TopologySpreadConstraint) bool {
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		return err == nil && selector.Matches(labels.Set(other.Labels))
	})
}

// entangled keeps the Pods that count, or are counted by, another of them.
func (t *Turns) entangled(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(pods, func(other *corev1.Pod) bool { return t.spreadCounts(pod, other) || t.spreadCounts(other, pod) })
	})
}

// EvictionOrder has the chooser order the Pods of a drain, where a budget lets only some of them go
// or their successors are spread. It also has it say how many go before any successor is placed.
func (t *Turns) EvictionOrder(pods []*corev1.Pod) (ordered []*corev1.Pod, together int) {
	pods = t.sorted(slices.Clone(pods))
	if !t.steered() || t.isCoarse() {
		return pods, len(pods)
	}
	var rivals []*corev1.Pod
	racing := pods
	for _, budget := range journal.List[*policyv1.PodDisruptionBudget](t.Journal, journal.DisruptionBudgets) {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		covered := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return err != nil || pod.Namespace != budget.Namespace || !selector.Matches(labels.Set(pod.Labels))
		})
		allowed := int(budget.Status.DisruptionsAllowed)
		if allowed > 0 && allowed < len(covered) && len(t.distinct(covered)) > 1 {
			rivals = append(rivals, covered...)
		}
		if allowed < 2 && allowed < len(covered) {
			racing = slices.DeleteFunc(slices.Clone(racing), func(pod *corev1.Pod) bool { return slices.Contains(covered[allowed:], pod) })
		}
	}
	racing = t.entangled(racing)
	if len(racing) == 2 {
		rivals = append(rivals, racing...)
	}
	rivals = t.distinct(t.sorted(rivals))
	facts := make([]clusters.Fact, len(rivals))
	for i, rival := range rivals {
		facts[i] = t.podFact(rival, "evicted", rival.Spec.NodeName)
	}
	places := map[clusters.Fact]int{}
	for place, i := range t.order(facts, func(i, _ int) string { return rivals[i].Name + " was evicted before others" }) {
		places[t.presentFact(rivals[i])] = place
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return places[t.presentFact(a)] - places[t.presentFact(b)] })
	if len(racing) == 0 {
		return pods, len(pods)
	}
	first := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return slices.Contains(racing, pod) })
	// The layout does not have the order.
	order := make([]clusters.Fact, len(pods))
	for i, pod := range pods {
		order[i] = t.podFact(pod, "evicted as number "+strconv.Itoa(i), pod.Spec.NodeName)
	}
	texts := []string{"the drain evicted its Pods before any was replaced", pods[first].Name + " was replaced before the next Pod was evicted"}
	chosen := t.choose(clusters.Choice{
		Partial: len(racing) > 2, Describe: func(i int) string { return texts[i] },
		Options: []clusters.Option{{Name: "evict all", Add: order}, {Name: "evict one", Add: order[:first+1]}},
	})
	return pods, []int{len(pods), first + 1}[chosen]
}

// holdEviction keeps the deletion of a Pod on a tainted node for its turn, if the order can matter.
func (t *Turns) holdEviction(pod *corev1.Pod, r *http.Request) bool {
	if t.isCoarse() || !active(pod) {
		return false
	}
	threatened := slices.DeleteFunc(journal.List[*corev1.Pod](t.Journal, journal.Pods), func(other *corev1.Pod) bool {
		node, exists := journal.Get[*corev1.Node](t.Journal, journal.Nodes, "", other.Spec.NodeName)
		return !exists || !active(other) || clusters.IsLost(node) ||
			!slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute })
	})
	if !slices.ContainsFunc(t.entangled(threatened), func(other *corev1.Pod) bool { return other.UID == pod.UID }) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.evictions[pod.UID] = r.Clone(context.Background())
	return true
}

// evicting lists the Pods whose eviction waits.
func (t *Turns) evicting() (pods []*corev1.Pod) {
	t.mu.Lock()
	for uid := range t.evictions {
		if entry := t.Journal.ByUID(uid); entry != nil && entry.Object().GetDeletionTimestamp() == nil {
			pods = append(pods, entry.Object().(*corev1.Pod))
		}
	}
	t.mu.Unlock()
	return t.sorted(pods)
}

func (t *Turns) evictionTurns() (turns []turn) {
	for _, pod := range t.distinct(t.evicting()) {
		before, after := t.presentFact(pod), t.podFact(pod, terminating, pod.Spec.NodeName)
		turns = append(turns, turn{
			Option: clusters.Option{Name: "evict " + before.What + " on " + before.Node, Remove: []clusters.Fact{before}, Add: []clusters.Fact{after}},
			text:   pod.Name + " was evicted",
			take: func(ctx context.Context) error {
				t.mu.Lock()
				request := t.evictions[pod.UID]
				delete(t.evictions, pod.UID)
				t.mu.Unlock()
				t.deleteInTurn(ctx, request, pod)
				return nil
			},
		})
	}
	return turns
}

// lostTogether reports whether a waiting Pod would count several that were evicted from failed nodes.
// Those go at one moment here, and in a real cluster up to seconds apart.
func (t *Turns) lostTogether(untried []*corev1.Pod) bool {
	lost := slices.DeleteFunc(journal.List[*corev1.Pod](t.Journal, journal.Pods), func(pod *corev1.Pod) bool {
		node, exists := journal.Get[*corev1.Node](t.Journal, journal.Nodes, "", pod.Spec.NodeName)
		return !exists || pod.DeletionTimestamp == nil || !clusters.IsLost(node)
	})
	return slices.ContainsFunc(untried, func(pod *corev1.Pod) bool {
		return len(slices.DeleteFunc(slices.Clone(lost), func(other *corev1.Pod) bool { return !t.spreadCounts(pod, other) })) > 1
	})
}
