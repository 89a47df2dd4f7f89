package explore

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/engine"
)

// podCensus has the Pods of a fleet that are not terminating.
type podCensus map[types.UID]*corev1.Pod

func censusOf(e *engine.Engine) podCensus {
	census := podCensus{}
	for _, cluster := range e.Clusters() {
		for _, pod := range podsOf(cluster) {
			census[pod.UID] = pod
		}
	}
	return census
}

func podsOf(cluster clusters.Cluster) (pods []*corev1.Pod) {
	for _, object := range cluster.Objects(schema.GroupResource{Resource: "pods"}) {
		if pod, ok := object.(*corev1.Pod); ok && pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// mayHaveChosen reports whether a Pod has since been made or placed, or removed from among its replicas.
func (before podCensus) mayHaveChosen(after podCensus) bool {
	owners := map[types.UID]bool{}
	for uid, pod := range after {
		if before[uid] == nil || before[uid].Spec.NodeName != pod.Spec.NodeName {
			return true
		}
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			owners[owner.UID] = true
		}
	}
	for uid, pod := range before {
		if owner := metav1.GetControllerOfNoCopy(pod); after[uid] == nil && owner != nil && owners[owner.UID] {
			return true
		}
	}
	return false
}
