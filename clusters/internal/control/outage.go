package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// taintingTime covers two turns of the timer on which the node lifecycle controller adds its taints.
const taintingTime = 250 * time.Millisecond

// outage is the nodes that do not answer, and how far the cluster has got with that.
type outage struct {
	failed  sync.Map // by name
	monitor *monitor
	// begun is set once a node has failed since the baseline.
	begun bool
	// reviewed describes the nodes as the monitor last left them, at that revision.
	reviewed string
	revision int64
	// expired has the Pods whose tolerations have run out.
	expired map[types.UID]bool
}

// HasFailed reports whether the node has been made to stop answering.
func (c *Cluster) HasFailed(node string) bool {
	_, failed := c.outage.failed.Load(node)
	return failed
}

// FailNodes implements [clusters.Cluster]. The reaction comes as the cluster settles.
func (c *Cluster) FailNodes(ctx context.Context, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), c.HasFailed)
	for _, name := range names {
		c.outage.failed.Store(name, nil)
	}
	c.outage.begun = true
	return c.Kubelets.Pause(ctx, names)
}

// RecoverNodes implements [clusters.Cluster].
func (c *Cluster) RecoverNodes(ctx context.Context, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.HasFailed(name) })
	// No kubelet here reports on its node once that has joined.
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) string {
		const form = `{"type":%q,"status":%q,"reason":%q,"message":"","lastHeartbeatTime":%[4]q,"lastTransitionTime":%[4]q}`
		return fmt.Sprintf(form, kind, status, reason, time.Now().UTC().Format(time.RFC3339))
	}
	patch := `{"status":{"conditions":[` + strings.Join([]string{
		condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
	}, ",") + `]}}`
	for _, name := range names {
		_, err := c.Client.CoreV1().Nodes().Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		if err != nil {
			return fmt.Errorf("reporting node/%s as ready: %w", name, err)
		}
		c.outage.failed.Delete(name)
	}
	return c.Kubelets.Resume(ctx, names)
}

// forgetOutage keeps the monitor for another run if this one has used it.
func (c *Cluster) forgetOutage() {
	o := &c.outage
	if o.monitor != nil && !o.begun {
		o.monitor.program.Stop()
		o.monitor = nil
	}
	o.forget()
}

func (o *outage) forget() {
	if o.monitor != nil {
		o.monitor.tainting.Store(false)
	}
	o.failed.Clear()
	o.begun, o.reviewed, o.expired = false, "", nil
}

func isLostTaint(taint corev1.Taint) bool {
	return taint.Key == corev1.TaintNodeUnreachable && taint.Effect == corev1.TaintEffectNoExecute
}

// health describes all that the node lifecycle controller goes by.
func (c *Cluster) health() string {
	var lines []string
	for _, node := range journal.List[*corev1.Node](c.Journal, journal.Nodes) {
		lines = append(lines, fmt.Sprint(node.UID, node.Labels, c.HasFailed(node.Name), slices.ContainsFunc(node.Spec.Taints, isLostTaint)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (c *Cluster) everyFailed(holds func(*corev1.Node) bool) bool {
	return !slices.ContainsFunc(journal.List[*corev1.Node](c.Journal, journal.Nodes), func(node *corev1.Node) bool {
		return c.HasFailed(node.Name) && !holds(node)
	})
}

// reviewNodes has the monitor react to the nodes as they are, if they have changed since it last did.
func (c *Cluster) reviewNodes(ctx context.Context) (did bool, err error) {
	o := &c.outage
	if !o.begun || o.reviewed == c.health() {
		return false, nil
	}
	if o.monitor == nil {
		o.monitor, err = startMonitor(ctx, c)
		if err != nil {
			return false, err
		}
	}
	// It remembers the state of each zone, perhaps from an earlier run, so it first sees them all well.
	for well := o.reviewed != ""; !well; {
		well, err = o.monitor.pass(ctx, func(string) bool { return false })
		if err != nil {
			return false, err
		}
	}
	// No taint is stored until the monitor has judged the zones with every loss known, which takes a
	// pass and the start of the next. The nodes thus fail at one moment, and no timer decides which
	// is tainted. The third pass asks again for the taints that were dropped.
	const passes = 3
	for sound := 0; sound < passes; {
		o.monitor.tainting.Store(sound == passes-1)
		heard, err := o.monitor.pass(ctx, c.HasFailed)
		if err != nil {
			return false, err
		}
		sound++
		if !heard || !c.everyFailed(clusters.IsLost) {
			sound = 0
		}
	}
	// Where its rules forbid the taints, nothing shows that it has thought about them.
	timer, cancel := context.WithTimeout(ctx, taintingTime)
	defer cancel()
	_ = c.Run.Changed.Until(timer, func() bool {
		return c.everyFailed(func(node *corev1.Node) bool { return slices.ContainsFunc(node.Spec.Taints, isLostTaint) })
	})
	err = o.monitor.rest(ctx)
	o.reviewed, o.revision = c.health(), c.Journal.Revision()
	return true, err
}

// expireTolerations lets time pass until the next Pods on failed nodes have stayed as long as they
// tolerate, and reports whether there were any. The monitor is shown them with no tolerations.
// A Pod that came after the taint is left alone, since each of its successors would come too.
func (c *Cluster) expireTolerations(ctx context.Context) (bool, error) {
	o := &c.outage
	if o.monitor == nil || !o.begun {
		return false, nil
	}
	due := map[int64][]*corev1.Pod{}
	for _, pod := range journal.List[*corev1.Pod](c.Journal, journal.Pods) {
		if !c.HasFailed(pod.Spec.NodeName) || pod.DeletionTimestamp != nil || o.expired[pod.UID] || c.Journal.BoundAt(pod.UID) > o.revision {
			continue
		}
		node, exists := journal.Get[*corev1.Node](c.Journal, journal.Nodes, "", pod.Spec.NodeName)
		if !exists {
			continue
		}
		if seconds, limited := toleratedFor(pod, node); limited {
			due[seconds] = append(due[seconds], pod)
		}
	}
	if len(due) == 0 {
		return false, nil
	}
	if o.expired == nil {
		o.expired = map[types.UID]bool{}
	}
	var shown []runtime.Object
	for _, pod := range due[slices.Min(slices.Collect(maps.Keys(due)))] {
		bare := *pod
		bare.Spec.Tolerations = nil
		shown, o.expired[pod.UID] = append(shown, &bare), true
	}
	return true, o.monitor.show(ctx, journal.Pods, shown...)
}

// toleratedFor is how long the taint eviction controller's timer is. For each taint, that goes by the
// first toleration that matches.
func toleratedFor(pod *corev1.Pod, node *corev1.Node) (seconds int64, limited bool) {
	for _, taint := range node.Spec.Taints {
		at := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
		if taint.Effect != corev1.TaintEffectNoExecute || at < 0 {
			continue
		}
		if limit := pod.Spec.Tolerations[at].TolerationSeconds; limit != nil && (!limited || *limit < seconds) {
			seconds, limited = *limit, true
		}
	}
	return seconds, limited
}
