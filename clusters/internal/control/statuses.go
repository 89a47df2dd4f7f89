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
	// crowd is the most Pods of a ReplicaSet that can be on their way while its status is written at once.
	crowd = 32
	// longestHold keeps a stalled scheduler or kubelet from being taken for a stalled controller.
	longestHold = time.Second
)

// holdStatuses delays the status of a ReplicaSet that has a crowd of Pods on their way. It would be
// stale at once, and each write costs the ReplicaSet's and the Deployment's controller another round.
func (k *controllers) holdStatuses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if request.Subresource == "status" && journal.ResourceOf(request.Resource) == journal.ReplicaSets {
			if set, ok := journal.Get[*appsv1.ReplicaSet](k.cluster.Journal, journal.ReplicaSets, request.Namespace, request.Name); ok {
				ctx, cancel := context.WithTimeout(r.Context(), longestHold)
				for converge.OnTheirWay(k.cluster.Journal, set.UID) > crowd && ctx.Err() == nil {
					Pause(ctx, nil, 10*time.Millisecond)
				}
				cancel()
			}
		}
		next.ServeHTTP(w, r)
	})
}
