package control

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Timestamps are stored in whole seconds, and a few decisions go by which of two is later. People
// take longer than a second between two changes, and steps do not.

// awaitSecond holds a request until the clock has passed the time that its object will be compared with.
func (c *Cluster) awaitSecond(r *http.Request, request gateway.Request) {
	resource := journal.ResourceOf(request.Resource)
	switch {
	case r.Method != http.MethodPost:
		return
	case resource == "apps.karmada.io/workloadrebalancers":
		// Karmada reschedules only what was last scheduled in an earlier second.
	case resource == journal.StorageClasses || resource == "ingressclasses":
		// Of several default classes the newest wins.
		if !slices.ContainsFunc(journal.List[metav1.Object](c.Journal, resource), newDefault) {
			return
		}
	default:
		return
	}
	Pause(r.Context(), nil, time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

func newDefault(class metav1.Object) bool {
	for key, value := range class.GetAnnotations() {
		if strings.HasSuffix(key, "kubernetes.io/is-default-class") && value == "true" {
			return class.GetCreationTimestamp().Unix() >= time.Now().Unix()
		}
	}
	return false
}

// creationTimestamp is that field of any object's protobuf message.
var creationTimestamp = gateway.Path{1, 8}

// ageReplicaSets makes a Deployment's ReplicaSets a second older before it gets a new one in the
// same second. A rollout empties the oldest first, and would otherwise go by their names. Waiting
// would do the same, at a second for every rollout.
func (c *Cluster) ageReplicaSets(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && journal.ResourceOf(gateway.Parse(r).Resource) == journal.ReplicaSets {
			if err := c.ageSiblings(r.Context(), gateway.Peek(r)); err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (c *Cluster) ageSiblings(ctx context.Context, set metav1.Object) error {
	if set == nil || metav1.GetControllerOfNoCopy(set) == nil {
		return nil
	}
	siblings := journal.Children[*appsv1.ReplicaSet](c.Journal, metav1.GetControllerOfNoCopy(set).UID)
	// The oldest goes first, so that no two are ever of one age.
	slices.SortFunc(siblings, func(a, b *appsv1.ReplicaSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if len(siblings) == 0 || siblings[len(siblings)-1].CreationTimestamp.Unix() < time.Now().Unix() {
		return nil
	}
	for _, sibling := range siblings {
		older := metav1.NewTime(sibling.CreationTimestamp.Add(-time.Second))
		stamp, _ := older.Marshal() // a time always encodes
		// Its controller may be writing its status.
		for entry := c.Journal.ByUID(sibling.UID); entry != nil; entry = c.Journal.ByUID(sibling.UID) {
			if entry.Object().GetCreationTimestamp().Unix() <= older.Unix() {
				break
			}
			value, err := gateway.Amend(entry.Value, creationTimestamp.Set(string(stamp)))
			if err != nil {
				return err
			}
			if err := cmp.Or(c.Journal.Replace(ctx, entry, value), c.Journal.Sync(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}
