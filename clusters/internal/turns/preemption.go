package turns

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// lesser lists the Pods that this one could preempt.
func (t *Turns) lesser(pod *corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(journal.List[*corev1.Pod](t.Journal, journal.Pods), func(other *corev1.Pod) bool {
		return other.Spec.NodeName == "" || journal.Finished(other) || corev1helpers.PodPriority(other) >= corev1helpers.PodPriority(pod)
	})
}

func (t *Turns) mayPreempt(pod *corev1.Pod) bool {
	return ptr.Deref(pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever && len(t.lesser(pod)) > 0
}

// nominatedTurn sees a preemption through before anything else. The scheduler keeps that room for
// the Pod, so no other could have it meanwhile.
func (t *Turns) nominatedTurn(stops, untried []*corev1.Pod) (turn, bool) {
	nominated := slices.DeleteFunc(slices.Clone(untried), func(pod *corev1.Pod) bool { return pod.Status.NominatedNodeName == "" })
	if len(nominated) == 0 {
		return turn{}, false
	}
	pod := t.sorted(nominated)[0]
	victims := slices.DeleteFunc(slices.Clone(stops), func(stop *corev1.Pod) bool { return stop.Spec.NodeName != pod.Status.NominatedNodeName })
	if len(victims) == 0 {
		return t.trying(pod), true
	}
	if len(untried) > 1 && slices.ContainsFunc(slices.Concat(untried, victims), looksAcrossNodes) {
		// Another Pod could be placed while the victims are still there, and see them.
		t.Unsteered()
	}
	apart := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity
	if apart != nil && len(apart.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		// The scheduler heeds a nominated Pod's anti-affinity only if a bound Pod has some too. So a victim's
		// replacement can come back to that node, and be preempted in its turn, any number of times.
		t.Unsteered()
	}
	return t.together(victims), true
}

// preempting is the turn of a Pod that needs victims. Of those that have the same priority the
// scheduler takes the youngest, and Pods that start within a second are as old as each other.
func (t *Turns) preempting(pod *corev1.Pod, victims []types.UID) turn {
	next := t.trying(pod)
	try := next.take
	next.places = nil
	next.take = func(ctx context.Context) error {
		lesser := t.sorted(t.lesser(pod))
		rivals := t.rivals(lesser, victims)
		facts := make([]clusters.Fact, len(rivals))
		for i, rival := range rivals {
			facts[i] = t.fact("", next.Name+" finds "+t.class(rival))
		}
		youth := map[string]int{}
		for place, i := range t.order(facts, func(i, _ int) string { return rivals[i].Name + " had started after its equals" }) {
			youth[t.class(rivals[i])] = len(rivals) - place
		}
		slices.SortStableFunc(lesser, func(a, b *corev1.Pod) int { return youth[t.class(a)] - youth[t.class(b)] })
		if err := t.Scheduler.Age(ctx, lesser); err != nil {
			return err
		}
		return try(ctx)
	}
	return next
}

// rivals has one Pod of each class that shares a node and a priority with another, on the nodes
// that have victims. Which Pods the probe found there went by their real age, which is chance.
func (t *Turns) rivals(lesser []*corev1.Pod, victims []types.UID) []*corev1.Pod {
	type rank struct {
		node     string
		priority int32
	}
	rankOf := func(pod *corev1.Pod) rank { return rank{pod.Spec.NodeName, corev1helpers.PodPriority(pod)} }
	classes, hit, spared := map[rank]sets.Set[string]{}, map[rank]bool{}, map[rank]bool{}
	for _, pod := range lesser {
		at := rankOf(pod)
		classes[at] = sets.New(t.class(pod)).Union(classes[at])
		if slices.Contains(victims, pod.UID) {
			hit[at] = true
		} else {
			spared[at] = true
		}
	}
	rivals := slices.DeleteFunc(slices.Clone(lesser), func(pod *corev1.Pod) bool {
		at := rankOf(pod)
		return !hit[at] || !spared[at] || len(classes[at]) < 2
	})
	return slices.CompactFunc(rivals, func(a, b *corev1.Pod) bool { return t.class(a) == t.class(b) })
}
