package embedded

import (
	"context"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// silence keeps kwok from making a failed node ready again.
func (k *kwok) silence(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if r.Method != http.MethodGet && request.Resource.Resource == "nodes" && k.cluster.HasFailed(request.Name) {
			gateway.Succeed(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Pause has nothing to do: what kwok asks for a failed node is dropped.
func (*kwok) Pause(context.Context, []string) error { return nil }

// Resume reports on the Pods that have kept running, and has kwok ask again about the others.
func (k *kwok) Resume(ctx context.Context, names []string) error {
	var waiting []*journal.Entry
	for _, entry := range k.cluster.Journal.Entries(journal.Pods) {
		switch pod := entry.Object().(*corev1.Pod); {
		case !slices.Contains(names, pod.Spec.NodeName):
		case pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil:
			waiting = append(waiting, entry)
		default:
			patch := control.StatusPatch(pod, corev1.PodStatus{Conditions: []corev1.PodCondition{readiness(pod)}})
			pods := k.cluster.Client.CoreV1().Pods(pod.Namespace)
			_, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
			if err != nil {
				return err
			}
		}
	}
	return k.cluster.Journal.Touch(ctx, waiting...)
}
