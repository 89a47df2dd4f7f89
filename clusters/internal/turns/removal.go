package turns

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// burst is the most Pods that a ReplicaSet deletes at once.
const burst = 500

// removal is a ReplicaSet's or a ReplicationController's wish to have fewer Pods.
type removal struct {
	// picks are the Pods that its controller asked to delete, and request is how it asks.
	picks   sets.Set[string]
	request *http.Request
	// refused is set if a policy has denied one of its deletions.
	refused bool
}

// serveDeletion tells a ReplicaSet's controller that the Pod has gone already, which leaves it idle.
func (t *Turns) serveDeletion(next http.Handler, w http.ResponseWriter, r *http.Request) {
	controller, request := path.Base(r.UserAgent()), gateway.Parse(r)
	ranks := controller == "replicaset-controller" || controller == "replication-controller"
	if !ranks && !slices.Contains([]string{"job-controller", "daemon-set-controller", "node-controller"}, controller) || t.Journal.Sync(r.Context()) != nil {
		next.ServeHTTP(w, r)
		return
	}
	pod, exists := journal.Get[*corev1.Pod](t.Journal, journal.Pods, request.Namespace, request.Name)
	switch {
	case exists && controller == "node-controller" && t.holdEviction(pod, r):
		gateway.Succeed(w)
	case !exists || controller == "node-controller" || metav1.GetControllerOfNoCopy(pod) == nil:
		next.ServeHTTP(w, r)
	case !ranks:
		t.noteDeletion(pod)
		next.ServeHTTP(w, r)
	default:
		owner := metav1.GetControllerOfNoCopy(pod).UID
		t.mu.Lock()
		wish := cmp.Or(t.removals[owner], &removal{picks: sets.New[string]()})
		t.removals[owner] = wish
		refused := wish.refused
		t.mu.Unlock()
		if refused && !dryRun(next, w, r) {
			return
		}
		t.mu.Lock()
		wish.picks.Insert(pod.Name)
		wish.request = r.Clone(context.Background())
		t.mu.Unlock()
		http.NotFound(w, r)
	}
}

func active(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !journal.Finished(pod) }

func (t *Turns) activePods(owner types.UID) []*corev1.Pod {
	return slices.DeleteFunc(journal.Children[*corev1.Pod](t.Journal, owner), func(pod *corev1.Pod) bool { return !active(pod) })
}

// excess is how many Pods the controller will ask to delete.
func (t *Turns) excess(owner *journal.Entry) int {
	var replicas *int32
	switch set := owner.Object().(type) {
	case *appsv1.ReplicaSet:
		replicas = set.Spec.Replicas
	case *corev1.ReplicationController:
		replicas = set.Spec.Replicas
	}
	if replicas == nil || owner.Object().GetDeletionTimestamp() != nil {
		return 0
	}
	return min(len(t.activePods(owner.Object().GetUID()))-int(*replicas), burst)
}

// surplus lists the owners whose deletions wait.
func (t *Turns) surplus() (owners []*journal.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for uid, wish := range t.removals {
		if owner := t.Journal.ByUID(uid); owner != nil && len(wish.picks) > 0 && t.excess(owner) > 0 {
			owners = append(owners, owner)
		}
	}
	slices.SortFunc(owners, byKey)
	return owners
}

func byKey(a, b *journal.Entry) int { return cmp.Compare(a.Key, b.Key) }

func (t *Turns) removalTurns() (turns []turn) {
	for _, owner := range t.surplus() {
		turns = append(turns, turn{
			Option: clusters.Option{Name: "shrink " + owner.Key, Add: []clusters.Fact{t.fact("", owner.Key+" is shrinking")}},
			text:   owner.Object().GetName() + " removed its surplus Pods",
			take:   func(ctx context.Context) error { return t.shrink(ctx, owner) },
		})
	}
	return turns
}

// shrink has the controller rank its Pods as they are now, and deletes its picks or their equals.
func (t *Turns) shrink(ctx context.Context, owner *journal.Entry) error {
	uid := owner.Object().GetUID()
	t.mu.Lock()
	wish := t.removals[uid]
	wasRefused := wish.refused
	picks := maps.Clone(wish.picks)
	clear(wish.picks)
	t.mu.Unlock()
	// One that has been refused was asked afresh when the cluster came to rest.
	if !wasRefused {
		if err := t.touch(ctx, uid); err != nil {
			return err
		}
		err := t.Changed.Until(ctx, func() bool {
			t.mu.Lock()
			defer t.mu.Unlock()
			picks = maps.Clone(wish.picks)
			now := t.Journal.ByUID(uid)
			return now == nil || len(picks) >= t.excess(now)
		})
		if err != nil {
			return err
		}
	}
	t.mu.Lock()
	request := wish.request
	t.mu.Unlock()
	refused := false
	for _, victim := range t.victims(owner, picks) {
		refused = !t.deleteInTurn(ctx, request, victim) || refused
	}
	t.mu.Lock()
	wish.refused = refused
	clear(wish.picks)
	t.mu.Unlock()
	// Should it want more deleted, it asks again.
	return cmp.Or(t.Journal.Sync(ctx), t.touch(ctx, uid))
}

// rank is what the controller compares before it goes by age. That it takes on a logarithmic scale,
// on which any two Pods are equal once they have run for long enough.
type rank struct {
	bound, ready bool
	phase        corev1.PodPhase
	cost         int64
	neighbours   int
}

// victims has as many Pods of each rank as the controller picked.
func (t *Turns) victims(owner *journal.Entry, picks sets.Set[string]) (victims []*corev1.Pod) {
	neighbours := map[string]int{}
	if deployment := metav1.GetControllerOfNoCopy(owner.Object()); deployment != nil {
		for _, set := range journal.Children[*appsv1.ReplicaSet](t.Journal, deployment.UID) {
			for _, pod := range t.activePods(set.UID) {
				neighbours[pod.Spec.NodeName]++
			}
		}
	}
	var ranks []rank
	equals, picked := map[rank][]*corev1.Pod{}, map[rank]int{}
	for _, pod := range t.sorted(t.activePods(owner.Object().GetUID())) {
		cost, _ := strconv.ParseInt(pod.Annotations[corev1.PodDeletionCost], 10, 32)
		at := rank{pod.Spec.NodeName != "", podutils.IsPodReady(pod), pod.Status.Phase, cost, neighbours[pod.Spec.NodeName]}
		if equals[at] == nil {
			ranks = append(ranks, at)
		}
		equals[at] = append(equals[at], pod)
		if picks.Has(pod.Name) {
			picked[at]++
		}
	}
	for _, at := range ranks {
		if picked[at] == len(equals[at]) {
			victims = append(victims, equals[at]...)
		}
	}
	for _, at := range ranks {
		if picked[at] < len(equals[at]) {
			victims = t.chooseVictims(victims, equals[at], picked[at])
		}
	}
	return victims[:min(len(victims), max(t.excess(owner), 0))]
}

// chooseVictims adds some of the equals to the victims, one at a time.
func (t *Turns) chooseVictims(victims, equals []*corev1.Pod, count int) []*corev1.Pod {
	if t.isCoarse() {
		return append(victims, equals[:count]...)
	}
	for ; count > 0; count-- {
		among, others := t.distinct(equals), len(equals)-1
		choice := clusters.Choice{Describe: func(i int) string {
			return fmt.Sprintf("%s on %s was removed, and ranked equal with %d more of its ReplicaSet",
				among[i].Name, cmp.Or(among[i].Spec.NodeName, "no node"), others)
		}}
		for _, pod := range among {
			option := clusters.Option{Name: "remove " + t.class(pod) + " on " + pod.Spec.NodeName}
			for _, victim := range append(slices.Clone(victims), pod) {
				option.Remove = append(option.Remove, t.presentFact(victim))
				option.Add = append(option.Add, t.podFact(victim, "removed", victim.Spec.NodeName))
			}
			for _, other := range equals {
				if count > 1 && other != pod {
					option.Add = append(option.Add, t.podFact(other, "removable", other.Spec.NodeName))
				}
			}
			choice.Options = append(choice.Options, option)
		}
		victim := among[0]
		if len(among) > 1 {
			victim = among[t.choose(choice)]
		}
		victims = append(victims, victim)
		equals = slices.DeleteFunc(slices.Clone(equals), func(pod *corev1.Pod) bool { return pod == victim })
	}
	return victims
}
