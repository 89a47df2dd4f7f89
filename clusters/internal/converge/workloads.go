package converge

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	// jobBatch is how long the Job controller gathers changes before it looks at a Job.
	jobBatch = time.Second
	// jobBackoff is how long it waits to replace a failed Pod. That doubles with each failure.
	jobBackoff, jobDoublings = 10 * time.Second, 6
)

// podCounts describes the Pods of one owner.
type podCounts struct {
	active, ready int32
	// uncounted is set if the Job controller has yet to take note of one that has ended.
	uncounted bool
	// revision is that of the last change to one of them, or to the owner.
	revision int64
}

func (c *Checker) count(owner *journal.Entry) podCounts {
	uid := owner.Object().GetUID()
	counts := podCounts{revision: max(owner.Edited, c.Journal.Ended(uid).Revision)}
	for _, entry := range c.Journal.ChildEntries(uid) {
		counts.revision = max(counts.revision, entry.Edited)
		pod, isPod := entry.Object().(*corev1.Pod)
		switch {
		case !isPod:
		case pod.DeletionTimestamp != nil || journal.Finished(pod):
			counts.uncounted = counts.uncounted || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) && !c.Refused(pod.UID)
		case Has(pod, corev1.PodReady, corev1.ConditionTrue):
			counts.ready++
			counts.active++
		default:
			counts.active++
		}
	}
	return counts
}

func (c *Checker) workloads(statuses bool) (timers []timer) {
	for _, resource := range journal.Workloads {
		for _, entry := range c.Journal.Entries(resource) {
			switch w := entry.Object().(type) {
			case *appsv1.ReplicaSet:
				timers = append(timers, c.minReady(entry, "replicaset", w.Spec.MinReadySeconds, w.Status.AvailableReplicas)...)
			case *corev1.ReplicationController:
				timers = append(timers, c.minReady(entry, "replicationcontroller", w.Spec.MinReadySeconds, w.Status.AvailableReplicas)...)
			case *appsv1.StatefulSet:
				timers = append(timers, c.minReady(entry, "statefulset", w.Spec.MinReadySeconds, w.Status.AvailableReplicas)...)
			case *appsv1.DaemonSet:
				timers = append(timers, c.minReady(entry, "daemonset", w.Spec.MinReadySeconds, w.Status.NumberAvailable)...)
			case *batchv1.Job:
				timers = append(timers, c.job(entry, w, statuses)...)
			}
		}
	}
	return timers
}

func syncOf(kind string, workload metav1.Object) *Work {
	return workFor(Controllers, "bring %s/%s/%s up to date", workload.GetNamespace(), kind, workload.GetName())
}

// minReady waits for ready Pods to become available.
func (c *Checker) minReady(entry *journal.Entry, kind string, seconds, available int32) []timer {
	if seconds == 0 {
		return nil
	}
	counts := c.count(entry)
	if counts.ready <= available {
		return nil
	}
	length := time.Duration(seconds) * time.Second
	return []timer{{Work: syncOf(kind, entry.Object()), length: length, revision: counts.revision, subject: entry}}
}

// job names no timer for a Job that has the Pods it wants: its controller would write only a status.
func (c *Checker) job(entry *journal.Entry, job *batchv1.Job, statuses bool) []timer {
	has := func(kinds ...batchv1.JobConditionType) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Status == corev1.ConditionTrue && slices.Contains(kinds, condition.Type)
		})
	}
	if has(batchv1.JobComplete, batchv1.JobFailed) || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	counts, status := c.count(entry), job.Status
	left := ptr.Deref(job.Spec.Completions, math.MaxInt32) - status.Succeeded - indexes(ptr.Deref(status.FailedIndexes, ""))
	wanted := min(ptr.Deref(job.Spec.Parallelism, 1), left)
	ending := has(batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet) || left <= 0
	if job.Spec.Completions == nil && status.Succeeded > 0 {
		wanted = counts.active
	}
	if ending || ptr.Deref(job.Spec.Suspend, false) || job.DeletionTimestamp != nil {
		wanted = 0
	}
	// A requeue starts the batch anew, and changes nothing.
	t := timer{Work: syncOf("job", job), length: jobBatch, revision: max(counts.revision, entry.Revision)}
	stale := status.Active != counts.active || ptr.Deref(status.Ready, 0) != counts.ready || ptr.Deref(status.Terminating, 0) > 0
	failures := c.Journal.Ended(job.UID).Count
	switch refused := c.Refused(job.UID); {
	case counts.active < wanted && !refused && failures > 0:
		t.length += jobBackoff<<min(failures-1, jobDoublings) + jobBatch
	case counts.active != wanted && !refused, counts.uncounted, ending, statuses && stale:
	default:
		return nil
	}
	return []timer{t}
}

// indexes counts those in a list such as "1,3-5".
func indexes(list string) (count int32) {
	for _, part := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		count += int32(max(last-first, 0)) + 1
	}
	return count
}
