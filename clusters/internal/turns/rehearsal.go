package turns

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/scheduler"
)

// addition is a turn that placed some Pods, and that nothing else competed with.
type addition struct {
	// pods are as they were stored before that turn.
	pods []*journal.Entry
	// others are the Pods that were there already, and facts what held apart from the Pods.
	others []*corev1.Pod
	facts  []clusters.Fact
	nodes  journal.Mark
}

// rehearsal is the state of placing the Pods of the latest additions again.
type rehearsal struct {
	*scheduler.Rehearsal
	// pods and facts stand in for the cluster's own in its layout.
	pods  []*corev1.Pod
	facts []clusters.Fact
}

// portable reports whether all that depends on where the Pod lands is the scheduler's own work.
func portable(pod *corev1.Pod) bool {
	claims := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
	// Without a controller, the Services that exist decide whether it is spread.
	return !claims && len(pod.Spec.ResourceClaims) == 0 && pod.Spec.OS == nil && pod.Status.NominatedNodeName == "" &&
		metav1.GetControllerOfNoCopy(pod) != nil
}

// noteTurn is called before each turn, with the Pods that it only places, if there was no other.
func (t *Turns) noteTurn(pods []*corev1.Pod) {
	added := addition{nodes: t.Journal.Mark(journal.Nodes)}
	if len(pods) > 0 && !t.isCoarse() && len(pods) == len(t.Scheduler.Waiting()) {
		for _, pod := range pods {
			if entry := t.Journal.ByUID(pod.UID); entry != nil && portable(pod) {
				added.pods = append(added.pods, entry)
			}
		}
	}
	if len(added.pods) < len(pods) {
		added.pods = nil
	}
	if added.pods != nil {
		added.facts = t.otherFacts()
		added.others = slices.DeleteFunc(journal.List[*corev1.Pod](t.Journal, journal.Pods), t.Scheduler.Responsible)
	}
	t.taken = append(t.taken, added)
}

// Taken counts the turns so far.
func (t *Turns) Taken() int { return len(t.taken) }

// CanRehearse reports whether the turns from that one on did nothing but add Pods, which all run.
func (t *Turns) CanRehearse(from int) bool {
	if from >= len(t.taken) || t.taken[from].nodes != t.Journal.Mark(journal.Nodes) {
		return false
	}
	expected := len(t.taken[from].others)
	for _, added := range t.taken[from:] {
		if added.pods == nil {
			return false
		}
		expected += len(added.pods)
	}
	// A Pod that tolerates such a taint for no time at all would be evicted from that node alone.
	evicts := slices.ContainsFunc(journal.List[*corev1.Node](t.Journal, journal.Nodes), func(node *corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute })
	})
	pods := journal.List[*corev1.Pod](t.Journal, journal.Pods)
	return !evicts && len(pods) == expected && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !podutils.IsPodReady(pod) })
}

// Rewind takes the Pods of the turns from that one on away from the scheduler, and from it alone.
func (t *Turns) Rewind(ctx context.Context, from int) error {
	if t.rehearsal == nil {
		var pods []*corev1.Pod
		for _, added := range t.taken[from:] {
			for _, entry := range added.pods {
				pods = append(pods, entry.Object().(*corev1.Pod))
			}
		}
		t.rehearsal = &rehearsal{Rehearsal: t.Scheduler.Rehearse(pods)}
	}
	t.rehearsal.pods = slices.Clone(t.taken[from].others)
	return t.rehearsal.Rewind(ctx)
}

// Rehearse takes some of those turns again, with the same choices on offer as a cluster would have.
// It returns where their Pods went, or nothing if one found no node.
func (t *Turns) Rehearse(ctx context.Context, from, to int) (map[types.UID]clusters.Move, error) {
	defer t.Done()
	moves := map[types.UID]clusters.Move{}
	for _, added := range t.taken[from:to] {
		first := len(t.rehearsal.pods)
		for _, entry := range added.pods {
			t.rehearsal.pods = append(t.rehearsal.pods, entry.Object().(*corev1.Pod))
		}
		t.rehearsal.facts = added.facts
		nodes, err := t.rehearsal.Place(ctx, added.pods)
		if nodes == nil {
			return nil, err
		}
		for _, pod := range t.rehearsal.pods[first:] {
			moves[pod.UID] = clusters.Move{Node: nodes[pod.UID], Decision: t.Scheduler.Decision(pod.UID)}
		}
	}
	return moves, nil
}

// EndRehearsal puts back the scheduler's view of the cluster.
func (t *Turns) EndRehearsal(ctx context.Context) error {
	ended := t.rehearsal
	if ended == nil {
		return nil
	}
	t.rehearsal = nil
	return ended.End(ctx)
}
