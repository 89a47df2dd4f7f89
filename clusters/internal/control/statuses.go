package control

import (
	"context"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	// mostPending is the most Pods of a ReplicaSet that can be Pending while its status is written at once.
	mostPending = 32
	// longestHold keeps a stalled scheduler or kubelet from being taken for a stalled controller.
	longestHold = time.Second
)

// holdStatuses delays the status of a ReplicaSet that has many Pending Pods. It would be
// stale at once, and each write costs the ReplicaSet's and the Deployment's controller another round.
func (k *controllers) holdStatuses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if request.Subresource == "status" && journal.ResourceOf(request.Resource) == journal.ReplicaSets {
			if set, ok := journal.Get[*appsv1.ReplicaSet](k.cluster.Journal, journal.ReplicaSets, request.Namespace, request.Name); ok {
				ctx, cancel := context.WithTimeout(r.Context(), longestHold)
				for converge.PendingPods(k.cluster.Journal, set.UID) > mostPending && ctx.Err() == nil {
					Pause(ctx, nil, 10*time.Millisecond)
				}
				cancel()
			}
		}
		next.ServeHTTP(w, r)
	})
}
