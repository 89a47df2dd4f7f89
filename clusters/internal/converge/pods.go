package converge

import (
	"math"
	"slices"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/journal"
)

func (c *Checker) pod(pod *corev1.Pod) *Work {
	if c.Deciding(pod) {
		return workFor(Scheduler, "decide on %s/pod/%s", pod.Namespace, pod.Name)
	}
	if c.Held(pod) {
		return nil
	}
	if pod.DeletionTimestamp != nil && slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		return workFor(Controllers, "release %s/pod/%s", pod.Namespace, pod.Name)
	}
	if pod.Spec.NodeName == "" || c.Journal.Entry(journal.Nodes.Key("", pod.Spec.NodeName)) == nil {
		return nil
	}
	if pod.DeletionTimestamp != nil {
		if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0 || len(pod.Finalizers) == 0 {
			return workFor(Kubelet, "stop %s/pod/%s", pod.Namespace, pod.Name)
		}
		return nil
	}
	if !ready(pod) && !journal.Finished(pod) && !c.CannotStart(pod) {
		return workFor(Kubelet, "start %s/pod/%s", pod.Namespace, pod.Name)
	}
	return nil
}

// PendingPods counts an owner's Pods that have neither started nor been refused by the scheduler.
func PendingPods(j *journal.Journal, owner types.UID) (count int) {
	for _, pod := range journal.Children[*corev1.Pod](j, owner) {
		if pod.Status.Phase == corev1.PodPending && !has(pod, corev1.PodScheduled, corev1.ConditionFalse) {
			count++
		}
	}
	return count
}

func ready(pod *corev1.Pod) bool { return has(pod, corev1.PodReady, corev1.ConditionTrue) }

func has(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == kind && condition.Status == status
	})
}

func (c *Checker) nodes() *Work {
	for _, node := range journal.List[*corev1.Node](c.Journal, journal.Nodes) {
		if !slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		}) {
			return workFor(Kubelet, "make node/%s ready", node.Name)
		}
		tainted := func(key string) bool {
			return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
				return taint.Key == key && taint.Effect == corev1.TaintEffectNoSchedule
			})
		}
		if tainted(corev1.TaintNodeUnschedulable) != node.Spec.Unschedulable || tainted(corev1.TaintNodeNotReady) {
			return workFor(Controllers, "update the taints of node/%s", node.Name)
		}
	}
	return nil
}

// evictions waits for those that are due. They run on timers, outside any queue.
func (c *Checker) evictions(pods []*corev1.Pod) (work *Work) {
	taints := map[string][]corev1.Taint{}
	for _, node := range journal.List[*corev1.Node](c.Journal, journal.Nodes) {
		for _, taint := range node.Spec.Taints {
			if taint.Effect == corev1.TaintEffectNoExecute {
				taints[node.Name] = append(taints[node.Name], taint)
			}
		}
	}
	now, deadlines := time.Now(), map[types.UID]time.Time{}
	for _, pod := range pods {
		grace, limited := tolerance(pod, taints[pod.Spec.NodeName])
		if !limited || pod.DeletionTimestamp != nil {
			continue
		}
		deadline, running := c.deadlines[pod.UID]
		if !running {
			deadline = now.Add(grace)
		}
		if deadlines[pod.UID] = deadline; grace <= 0 || !now.Before(deadline) {
			work = workFor(Controllers, "evict %s/pod/%s from its tainted node", pod.Namespace, pod.Name)
		}
	}
	c.deadlines = deadlines
	return work
}

// tolerance is how long the Pod may stay under the taints, if not for ever.
func tolerance(pod *corev1.Pod, taints []corev1.Taint) (time.Duration, bool) {
	const forever = math.MaxInt32
	seconds := int64(forever)
	for _, taint := range taints {
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
		if i < 0 {
			return 0, true
		}
		seconds = min(seconds, ptr.Deref(pod.Spec.Tolerations[i].TolerationSeconds, forever))
	}
	return time.Duration(max(seconds, 0)) * time.Second, seconds < forever
}

func (c *Checker) budgets(pods []*corev1.Pod) *Work {
	for _, budget := range journal.List[*policyv1.PodDisruptionBudget](c.Journal, journal.DisruptionBudgets) {
		allowed := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition)
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
			continue
		}
		var healthy int32
		for _, pod := range pods {
			if pod.Namespace == budget.Namespace && pod.DeletionTimestamp == nil && ready(pod) && selector.Matches(labels.Set(pod.Labels)) {
				healthy++
			}
		}
		if status := budget.Status; status.ObservedGeneration != budget.Generation || status.CurrentHealthy != healthy || len(status.DisruptedPods) > 0 {
			return workFor(Controllers, "update %s/poddisruptionbudget/%s", budget.Namespace, budget.Name)
		}
	}
	return nil
}
