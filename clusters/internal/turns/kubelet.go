package turns

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// transition is a Pod's start, or the end of its termination.
type transition struct {
	pod  types.UID
	stop bool
}

func transitionOf(pod *corev1.Pod) transition {
	return transition{pod: pod.UID, stop: pod.DeletionTimestamp != nil}
}

// Withholds is asked before a simulated kubelet writes to a Pod. If the write has to wait for its
// turn, it is to be dropped: the Pod is touched later, which makes the kubelet send it again.
func (t *Turns) Withholds(ctx context.Context, namespace, name string) bool {
	if !t.steered() || t.isCoarse() || t.Journal.Sync(ctx) != nil {
		return false
	}
	pod, exists := journal.Get[*corev1.Pod](t.Journal, journal.Pods, namespace, name)
	// Outside a rollout, a start only makes further turns possible, so it need not wait.
	if !exists || pod.DeletionTimestamp == nil && (pod.Status.Phase != corev1.PodPending || !t.inRollout(pod) && !t.racesPreemption()) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	released := t.kubelets[transitionOf(pod)]
	t.kubelets[transitionOf(pod)] = released
	return !released
}

// Holds reports whether the Pod's start or stop waits for its turn.
func (t *Turns) Holds(pod *corev1.Pod) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	released, asked := t.kubelets[transitionOf(pod)]
	return asked && !released
}

// inRollout reports whether another ReplicaSet of the Pod's Deployment is to have Pods.
func (t *Turns) inRollout(pod *corev1.Pod) bool {
	deployment := t.deploymentOf(pod)
	return deployment != nil && slices.ContainsFunc(journal.Children[*appsv1.ReplicaSet](t.Journal, deployment.UID),
		func(set *appsv1.ReplicaSet) bool {
			return !metav1.IsControlledBy(pod, set) && ptr.Deref(set.Spec.Replicas, 1) > 0
		})
}

// transitions lists the Pods whose stop, or whose start, waits.
func (t *Turns) transitions(stop bool) (pods []*corev1.Pod) {
	t.mu.Lock()
	for key, released := range t.kubelets {
		entry := t.Journal.ByUID(key.pod)
		if entry == nil {
			delete(t.kubelets, key)
		} else if pod := entry.Object().(*corev1.Pod); !released && key.stop == stop && key == transitionOf(pod) {
			pods = append(pods, pod)
		}
	}
	t.mu.Unlock()
	return t.sorted(pods)
}

func (t *Turns) release(ctx context.Context, pod *corev1.Pod) error {
	t.mu.Lock()
	t.kubelets[transitionOf(pod)] = true
	t.mu.Unlock()
	return t.touch(ctx, pod.UID)
}

func (t *Turns) touch(ctx context.Context, uid types.UID) error {
	if entry := t.Journal.ByUID(uid); entry != nil {
		return t.Journal.Touch(ctx, entry)
	}
	return nil
}

// together is one turn for several starts or stops.
func (t *Turns) together(pods []*corev1.Pod) turn {
	return turn{take: func(ctx context.Context) error {
		for _, pod := range pods {
			if err := t.release(ctx, pod); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (t *Turns) stopTurns(stops []*corev1.Pod) (turns []turn) {
	for _, pod := range t.distinct(stops) {
		stop, fact := t.together([]*corev1.Pod{pod}), t.presentFact(pod)
		stop.Name, stop.Remove = "stop "+fact.What+" on "+fact.Node, []clusters.Fact{fact}
		stop.text = pod.Name + " finished terminating"
		turns = append(turns, stop)
	}
	return turns
}

// startTurns has one for each ReplicaSet: its rollout goes by how many of its Pods are ready, not which.
func (t *Turns) startTurns() (turns []turn) {
	starts := t.transitions(false)
	if t.isCoarse() && len(starts) > 0 {
		return []turn{t.together(starts)}
	}
	for _, pod := range slices.CompactFunc(starts, func(a, b *corev1.Pod) bool { return ownerOf(a) == ownerOf(b) }) {
		start := t.together([]*corev1.Pod{pod})
		start.Name, start.Add = "start "+ownerOf(pod), []clusters.Fact{t.fact("", ownerOf(pod)+" is starting a Pod")}
		start.text = pod.Name + " became ready"
		turns = append(turns, start)
	}
	return turns
}

// awaitsSuccessor reports whether the Pod's controller replaces it only once it has gone.
func (*Turns) awaitsSuccessor(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind != "ReplicaSet" && owner.Kind != "ReplicationController"
}

// outOfTheWay picks the terminating Pods that can bear on no placement: neither a waiting Pod nor a
// successor may use their node before they have gone, and no Pod's rules look from one node to another.
func (t *Turns) outOfTheWay(stops, waiting []*corev1.Pod) []*corev1.Pod {
	if slices.ContainsFunc(stops, looksAcrossNodes) || slices.ContainsFunc(waiting, looksAcrossNodes) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(stops), func(stop *corev1.Pod) bool {
		node, exists := journal.Get[*corev1.Node](t.Journal, journal.Nodes, "", stop.Spec.NodeName)
		mayUse := func(pod *corev1.Pod) bool {
			_, barred := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations,
				func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
			target := targetOf(pod)
			return !barred && (target == "" || target == node.Name && ownerOf(pod) != ownerOf(stop))
		}
		return exists && (mayUse(stop) || slices.ContainsFunc(waiting, mayUse))
	})
}

// looksAcrossNodes is false if all of a Pod's inter-Pod rules keep it from sharing a host.
func looksAcrossNodes(pod *corev1.Pod) bool {
	affinity := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
	apart := ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
	terms := slices.Clone(apart.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, preferred := range apart.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.PodAffinityTerm)
	}
	return affinity.PodAffinity != nil ||
		slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname })
}
