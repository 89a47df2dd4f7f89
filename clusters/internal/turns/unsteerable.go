package turns

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// noteDeletion hears of a deletion by a controller that picks among its Pods in a way that Landfall
// cannot steer: a Job that shrinks, or a DaemonSet that updates its nodes in no set order.
func (t *Turns) noteDeletion(pod *corev1.Pod) {
	owner := t.Journal.ByUID(metav1.GetControllerOfNoCopy(pod).UID)
	if owner == nil || len(t.distinct(t.sorted(t.activePods(owner.Object().GetUID())))) < 2 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pickers[owner.Object().GetUID()] = true
}

// pickedByChance reports whether such a pick has made a difference, now that no turn is left.
func (t *Turns) pickedByChance() bool {
	t.mu.Lock()
	pickers := slices.Collect(maps.Keys(t.pickers))
	t.mu.Unlock()
	return slices.ContainsFunc(pickers, func(uid types.UID) bool {
		owner := t.Journal.ByUID(uid)
		if owner == nil {
			return false
		}
		revisions := sets.New[string]()
		for _, pod := range t.activePods(uid) {
			revisions.Insert(pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey])
		}
		// An update that is through has touched every node, unless another Pod could slip in.
		if _, daemons := owner.Object().(*appsv1.DaemonSet); daemons {
			return len(revisions) > 1 || len(t.Scheduler.Waiting()) > 0
		}
		return len(revisions) > 0
	})
}
