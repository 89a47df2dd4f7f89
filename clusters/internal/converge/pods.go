package converge

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// bindingPoll is how often the scheduler looks whether a Pod's volumes have been provisioned.
const bindingPoll = time.Second

func (c *Checker) bindings(pods []*corev1.Pod) (timers []timer) {
	for _, pod := range pods {
		if len(pod.Spec.Volumes) > 0 && pod.Spec.NodeName == "" && c.Deciding(pod) {
			timers = append(timers, timer{
				Work:     workFor(Scheduler, "bind %s/pod/%s", pod.Namespace, pod.Name),
				length:   bindingPoll,
				revision: c.Journal.Edited(journal.Claims, journal.Volumes, journal.Pods),
			})
		}
	}
	return timers
}

// Kubelets returns unfinished work of a kubelet, or nil.
func (c *Checker) Kubelets() *Work {
	for _, node := range journal.List[*corev1.Node](c.Journal, journal.Nodes) {
		ready := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
		if !ready && !c.Failed(node.Name) && !c.Refused(node.UID) {
			return workFor(Kubelet, "make node/%s ready", node.Name)
		}
	}
	for _, pod := range journal.List[*corev1.Pod](c.Journal, journal.Pods) {
		switch {
		case pod.Spec.NodeName == "" || c.Journal.Entry(journal.Nodes.Key("", pod.Spec.NodeName)) == nil || c.Held(pod):
		case c.Failed(pod.Spec.NodeName):
		case pod.DeletionTimestamp != nil:
			stopped := journal.Finished(pod) && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 && len(pod.Finalizers) > 0
			if !stopped && !c.Refused(pod.UID) {
				return workFor(Kubelet, "stop %s/pod/%s", pod.Namespace, pod.Name)
			}
		case !Has(pod, corev1.ContainersReady, corev1.ConditionTrue) && !journal.Finished(pod) && !c.CannotStart(pod):
			return workFor(Kubelet, "start %s/pod/%s", pod.Namespace, pod.Name)
		}
	}
	return nil
}

// PendingPods counts an owner's Pods that have neither started nor been refused by the scheduler.
func PendingPods(j *journal.Journal, owner types.UID) (count int) {
	for _, pod := range journal.Children[*corev1.Pod](j, owner) {
		if pod.Status.Phase == corev1.PodPending && !Has(pod, corev1.PodScheduled, corev1.ConditionFalse) {
			count++
		}
	}
	return count
}

// Has reports whether a condition of the Pod has the status.
func Has(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == kind && condition.Status == status
	})
}
