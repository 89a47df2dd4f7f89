package turns

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// untried lists the waiting Pods that the scheduler has not refused in the cluster as it is now.
func (t *Turns) untried() []*corev1.Pod {
	world, pods := t.Journal.Activity().World, t.Scheduler.Waiting()
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return t.tried[pod.UID] == world || t.denied[pod.UID] >= mostDenials })
}

// Refresh has the waiting Pods tried again while nothing is steered, if anything has changed since
// they last were, and reports whether it did. The scheduler itself retries only on changes that
// might help, and after a backoff, so its last word can describe a cluster that no longer exists.
func (t *Turns) Refresh(ctx context.Context) (bool, error) {
	world := t.Journal.Activity().World
	if t.steered() || world == t.refreshed || len(t.Scheduler.Waiting()) == 0 {
		return false, nil
	}
	t.refreshed = world
	return true, cmp.Or(t.Scheduler.Steer(ctx, t), t.Scheduler.Steer(ctx, nil))
}

// trying is one turn for some Pods, in order.
func (t *Turns) trying(pods ...*corev1.Pod) turn {
	fact := t.presentFact(pods[0])
	fact.What += " is next"
	return turn{
		Option: clusters.Option{Name: fact.What + fact.Node, Add: []clusters.Fact{fact}},
		text:   pods[0].Name + " was scheduled",
		places: pods,
		take: func(ctx context.Context) error {
			world := t.Journal.Activity().World
			t.mu.Lock()
			for _, pod := range pods {
				t.tried[pod.UID] = world
			}
			t.mu.Unlock()
			defer t.noteDenials(pods)
			return t.Scheduler.Try(ctx, pods)
		},
	}
}

// mostDenials is how often in one settling a Pod is tried whose binding is refused. A try may write
// to its claims and undo that, so the cluster has always changed since the last one.
const mostDenials = 2

func (t *Turns) noteDenials(pods []*corev1.Pod) {
	denied := func(condition corev1.PodCondition) bool {
		return condition.Reason == corev1.PodReasonSchedulerError && strings.Contains(condition.Message, "denied")
	}
	for _, pod := range pods {
		now, exists := journal.Get[*corev1.Pod](t.Journal, journal.Pods, pod.Namespace, pod.Name)
		if exists && slices.ContainsFunc(now.Status.Conditions, denied) {
			t.mu.Lock()
			t.denied[pod.UID]++
			t.mu.Unlock()
		}
	}
}

// coarseTurns lets all the Pods go at once, by the names of their owners or the other way round.
func (t *Turns) coarseTurns(untried []*corev1.Pod) []turn {
	if len(untried) == 0 {
		return nil
	}
	forwards := t.sorted(untried)
	backwards := slices.Clone(forwards)
	slices.SortStableFunc(backwards, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(corev1helpers.PodPriority(b), corev1helpers.PodPriority(a)), cmp.Compare(ownerOf(b), ownerOf(a)))
	})
	if ownerOf(forwards[0]) == ownerOf(backwards[0]) {
		return []turn{t.trying(forwards...)}
	}
	return []turn{t.trying(forwards...), t.trying(backwards...)}
}

// placementTurns has one for each class of waiting Pod that the scheduler would find a node for.
// A Pod that it would refuse changes nothing, and hears so once no other turn is left.
func (t *Turns) placementTurns(ctx context.Context, untried []*corev1.Pod, alone bool) ([]turn, error) {
	if len(untried) == 0 {
		return nil, nil
	}
	untried = t.sorted(untried)
	firsts := t.distinct(untried)
	if alone && len(firsts) == 1 && !t.mayPreempt(firsts[0]) {
		return []turn{t.withReplicas(firsts[0], untried)}, nil
	}
	prospects, err := t.Scheduler.Prospects(ctx, firsts)
	if err != nil {
		return nil, err
	}
	var turns []turn
	var fitting []*corev1.Pod
	for i, pod := range firsts {
		// A Pod that is in the scheduler's queue already comes before any of a lower priority.
		if len(fitting) > 0 && t.overtakes(fitting, pod) {
			break
		}
		switch {
		case prospects[i].Fits:
			turns, fitting = append(turns, t.trying(pod)), append(fitting, pod)
		case len(prospects[i].Victims) > 0:
			turns = append(turns, t.preempting(pod, prospects[i].Victims))
		}
	}
	switch daemons := !slices.ContainsFunc(fitting, func(pod *corev1.Pod) bool { return t.class(pod) != t.class(fitting[0]) }); {
	case !alone:
	case len(turns) == 0:
		return []turn{t.trying(untried...)}, nil
	case len(fitting) < len(turns):
	case len(fitting) == 1 && !t.mayPreempt(fitting[0]):
		return []turn{t.withReplicas(fitting[0], untried)}, nil
	case daemons && !looksAcrossNodes(fitting[0]):
		// Each is for a node of its own.
		return []turn{t.trying(fitting...)}, nil
	}
	return turns, nil
}

func (t *Turns) overtakes(queued []*corev1.Pod, pod *corev1.Pod) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(queued, func(other *corev1.Pod) bool {
		return t.tried[other.UID] != 0 && corev1helpers.PodPriority(other) > corev1helpers.PodPriority(pod)
	})
}

// withReplicas lets all Pods of a class go in one turn, unless placing one could make another turn
// possible: a move of their rollout, or a place for a Pod that waits for company or for balance.
func (t *Turns) withReplicas(first *corev1.Pod, untried []*corev1.Pod) turn {
	var replicas []*corev1.Pod
	for _, pod := range untried {
		if t.class(pod) == t.class(first) {
			replicas = append(replicas, pod)
		} else if len(pod.Spec.TopologySpreadConstraints) > 0 || ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).PodAffinity != nil {
			return t.trying(first)
		}
	}
	if t.inRollout(first) {
		return t.trying(first)
	}
	return t.trying(replicas...)
}
