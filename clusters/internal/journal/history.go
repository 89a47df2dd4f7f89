package journal

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
)

// history is what only the order of changes shows, since the baseline.
type history struct {
	readiness   []clusters.ReadinessChange
	stopped     []*corev1.Pod
	stoppedOnce map[types.UID]bool
	pinned      map[types.UID]bool
	deleted     map[types.UID]bool
	controllers map[types.UID]metav1.OwnerReference
	ended       map[types.UID]Ended
	boundAt     map[types.UID]int64
}

// Ended describes an owner's Pods that have finished or been deleted.
type Ended struct {
	Count int
	// Revision is when the last one did, or was removed.
	Revision int64
}

func newHistory() history {
	return history{
		stoppedOnce: map[types.UID]bool{}, pinned: map[types.UID]bool{}, deleted: map[types.UID]bool{},
		controllers: map[types.UID]metav1.OwnerReference{}, ended: map[types.UID]Ended{}, boundAt: map[types.UID]int64{},
	}
}

func (h *history) record(before, after *Entry, revision int64) {
	if after == nil && before != nil && before.Resource != Definitions {
		h.deleted[before.Object().GetUID()] = true
	}
	if after != nil && slices.Contains(Workloads, after.Resource) {
		if owner := metav1.GetControllerOfNoCopy(after.Object()); owner != nil {
			h.controllers[after.Object().GetUID()] = *owner
		}
	}
	was, is := podOf(before), podOf(after)
	h.noteReadiness(was, is)
	if was == nil && is != nil && is.Spec.NodeName != "" {
		h.pinned[is.UID] = true
	}
	if bound(after) && !bound(before) {
		h.boundAt[is.UID] = revision
	}
	if owner := controllerOf(before); was != nil && owner != "" && !living(is) {
		ended := h.ended[owner]
		if living(was) {
			ended.Count++
		}
		h.ended[owner] = Ended{Count: ended.Count, Revision: revision}
	}
	// Some schedulers, as that of 1.30.3, give a victim the preemptor's Pending status before they
	// delete it, and its kubelet may start it again in between.
	if running(was) && !running(is) && !h.stoppedOnce[was.UID] && (is == nil || is.DeletionTimestamp != nil || is.Status.Phase != corev1.PodSucceeded) {
		h.stoppedOnce[was.UID] = true
		h.stopped = append(h.stopped, was)
	}
}

// Stopped lists, in order, the running Pods that were removed.
func (j *Journal) Stopped() []*corev1.Pod {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return slices.Clone(j.history.stopped)
}

// Pinned reports whether the Pod named its node when it was created.
func (j *Journal) Pinned(pod types.UID) bool {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.history.pinned[pod]
}

// BoundAt is the revision at which the Pod got its node.
func (j *Journal) BoundAt(pod types.UID) int64 {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.history.boundAt[pod]
}

// Deleted reports whether an object with this UID was deleted.
func (j *Journal) Deleted(uid types.UID) bool {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.history.deleted[uid]
}

// Ended describes the owner's Pods that have ended since the baseline.
func (j *Journal) Ended(owner types.UID) Ended {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.history.ended[owner]
}

// Controllers maps each workload, present or deleted, to its controller.
func (j *Journal) Controllers() map[types.UID]metav1.OwnerReference {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return maps.Clone(j.history.controllers)
}

func indexed(resource Resource) bool { return resource == Pods || slices.Contains(Workloads, resource) }

func podOf(entry *Entry) *corev1.Pod {
	if entry == nil || entry.Resource != Pods {
		return nil
	}
	pod, _ := entry.Object().(*corev1.Pod)
	return pod
}

// controllerOf is empty unless the entry is a Pod or a workload that has a controller.
func controllerOf(entry *Entry) types.UID {
	if entry != nil && indexed(entry.Resource) {
		if owner := metav1.GetControllerOfNoCopy(entry.Object()); owner != nil {
			return owner.UID
		}
	}
	return ""
}

func living(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && !Finished(pod)
}

func bound(entry *Entry) bool {
	pod := podOf(entry)
	return pod != nil && pod.Spec.NodeName != ""
}

func running(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning
}

// Finished reports whether the Pod's containers have exited for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ClaimOf names the PersistentVolumeClaim of a Pod's volume. It is empty for one that has none.
func ClaimOf(pod *corev1.Pod, volume corev1.Volume) string {
	switch {
	case volume.Ephemeral != nil:
		return pod.Name + "-" + volume.Name
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	}
	return ""
}

func active(entry *Entry) bool {
	pod := podOf(entry)
	return pod != nil && !Finished(pod)
}

func onlyVerdictChanged(before, after *Entry) bool {
	was, is := podOf(before), podOf(after)
	return was != nil && is != nil && is.Spec.NodeName == "" &&
		was.Status.NominatedNodeName == is.Status.NominatedNodeName &&
		maps.Equal(was.Labels, is.Labels) && equality.Semantic.DeepEqual(&was.Spec, &is.Spec)
}
