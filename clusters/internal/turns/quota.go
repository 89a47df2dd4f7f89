package turns

import (
	"context"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// creation is the standing of a controller that a quota has refused, or that competes with one.
type creation struct {
	namespace string
	// possible is set if its last request would have been admitted, and permitted if its next one may be.
	possible, permitted bool
}

// serveCreation lets controllers that compete for a quota create one Pod in each turn. Out of turn
// a request is only a dry run, which says whether the controller has any use for one.
func (t *Turns) serveCreation(next http.Handler, w http.ResponseWriter, r *http.Request) {
	namespace := gateway.Parse(r).Namespace
	limited := slices.ContainsFunc(t.Journal.Entries(journal.Quotas), func(quota *journal.Entry) bool {
		return quota.Object().GetNamespace() == namespace
	})
	var owner *metav1.OwnerReference
	if limited {
		if pod := gateway.Peek(r); pod != nil {
			owner = metav1.GetControllerOfNoCopy(pod)
		}
	}
	if owner == nil {
		next.ServeHTTP(w, r)
		return
	}
	answer := &gateway.Answer{ResponseWriter: w}
	var standing *creation
	if t.mayCreate(owner.UID, namespace) {
		next.ServeHTTP(answer, r)
	} else if dryRun(next, answer, r) {
		standing = &creation{namespace: namespace, possible: true}
		http.Error(w, "another controller may get the quota first", http.StatusGone)
	}
	if answer.Refused() && strings.Contains(answer.Status().Message, "exceeded quota") {
		standing = &creation{namespace: namespace}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if standing != nil {
		standing.permitted = t.creations[owner.UID] != nil && t.creations[owner.UID].permitted
		t.creations[owner.UID] = standing
	}
}

// mayCreate uses up the owner's permit, if it has one, and is otherwise true if it has no rival.
func (t *Turns) mayCreate(owner types.UID, namespace string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if own := t.creations[owner]; own != nil && own.permitted {
		delete(t.creations, owner)
		return true
	}
	for uid, rival := range t.creations {
		if uid != owner && rival.namespace == namespace && t.Journal.ByUID(uid) != nil {
			return false
		}
	}
	delete(t.creations, owner)
	return true
}

// creators lists the owners that could create a Pod now.
func (t *Turns) creators() (owners []*journal.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for uid, standing := range t.creations {
		if owner := t.Journal.ByUID(uid); owner != nil && standing.possible && !standing.permitted {
			owners = append(owners, owner)
		}
	}
	slices.SortFunc(owners, byKey)
	return owners
}

func (t *Turns) creationTurns() (turns []turn) {
	for _, owner := range t.creators() {
		turns = append(turns, turn{
			Option: clusters.Option{Name: "grow " + owner.Key, Add: []clusters.Fact{t.fact("", owner.Key+" is growing")}},
			text:   owner.Object().GetName() + " got the quota for a Pod",
			take: func(ctx context.Context) error {
				t.mu.Lock()
				t.creations[owner.Object().GetUID()] = &creation{namespace: owner.Object().GetNamespace(), permitted: true}
				t.mu.Unlock()
				return t.touch(ctx, owner.Object().GetUID())
			},
		})
	}
	return turns
}
