package control

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const podGC = "pod-garbage-collector"

// podCollector makes the requests of Kubernetes' Pod garbage collector, under its name. The real
// one takes about a minute over a lost node, and has no setting for that.
type podCollector struct {
	cluster *Cluster
	client  kubernetes.Interface
	// removed has the nodes that were taken away since the baseline.
	removed map[string]bool
}

// garbage lists the Pods of the nodes that were removed, and those that were deleted before they had one.
func (g *podCollector) garbage() (pods []*corev1.Pod) {
	j := g.cluster.Journal
	if g.cluster.Plan.Karmada {
		return nil
	}
	for _, pod := range journal.List[*corev1.Pod](j, journal.Pods) {
		lost := g.removed[pod.Spec.NodeName] && j.Entry(journal.Nodes.Key("", pod.Spec.NodeName)) == nil
		deleted := pod.DeletionTimestamp != nil
		collected := deleted && journal.Finished(pod) && *pod.DeletionGracePeriodSeconds == 0
		if (lost || deleted && pod.Spec.NodeName == "") && !collected {
			pods = append(pods, pod)
		}
	}
	return sorted(pods)
}

func (g *podCollector) collect(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		err := g.delete(ctx, pod)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && g.cluster.Refusal(podGC, pod.UID) == "" {
			return err
		}
	}
	return nil
}

func (g *podCollector) delete(ctx context.Context, pod *corev1.Pod) error {
	pods := g.client.CoreV1().Pods(pod.Namespace)
	if !journal.Finished(pod) {
		// No kubelet is there to report on the containers.
		status := corev1.PodStatus{Phase: corev1.PodFailed, Conditions: Failed(pod).Conditions}
		if pod.Spec.NodeName != "" {
			status.Conditions = append(status.Conditions, corev1.PodCondition{
				Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
				Reason: "DeletionByPodGC", Message: "its node no longer exists",
			})
		}
		_, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, StatusPatch(pod, status), metav1.PatchOptions{}, "status")
		if err != nil {
			return err
		}
	}
	return pods.Delete(ctx, pod.Name, Removal(pod))
}
