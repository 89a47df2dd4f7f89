package record

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// clustersOf lists those that an expectation looks at.
func (r *recorder) clustersOf(e *scenario.ExpectPods, seen *result.Observation) []*result.Cluster {
	name := cmp.Or(e.Cluster, r.step.Cluster)
	return slices.DeleteFunc(workload.Clusters(seen), func(cluster *result.Cluster) bool { return name != "" && name != cluster.Name })
}

// selected finds the Pods that an expectation is about: those of its selector, or else of the object.
func (r *recorder) selected(e *scenario.ExpectPods, id result.ObjectID) (set podSet) {
	has := func(own result.ObjectID, owners []result.ObjectID, podLabels labels.Set) bool {
		if e.Pods.Selector == nil {
			return own == id || slices.Contains(owners, id)
		}
		return own.Namespace == cmp.Or(e.Pods.Namespace, r.step.Namespace, metav1.NamespaceDefault) && e.Pods.Selector.Matches(podLabels)
	}
	among := func(pods []result.Pod) (found []*result.Pod) {
		for i, pod := range pods {
			if has(workload.PodID(&pod), pod.Owners, pod.Labels) {
				found = append(found, &pods[i])
			}
		}
		return found
	}
	for _, v := range r.views {
		w := &workload.Workload{}
		for _, cluster := range r.clustersOf(e, v.seen) {
			w.Pods, w.Evicted = append(w.Pods, among(cluster.Pods)...), append(w.Evicted, among(cluster.Evicted)...)
			for _, controller := range cluster.Workloads {
				if has(controller.ID, controller.Owners, controller.PodLabels) {
					w.Refused = cmp.Or(w.Refused, controller.Refused)
				}
			}
			for _, refusal := range cluster.Refusals {
				if has(refusal.Object, refusal.Owners, refusal.Labels) {
					w.Hindrance = cmp.Or(w.Hindrance, refusal.Message)
				}
			}
		}
		set = append(set, w)
	}
	return set
}

func (r *recorder) refreshPods(e scenario.ExpectPods, check result.Check) scenario.Expectation {
	// No one value describes every workload.
	if e.Pods.All {
		return nil
	}
	id := check.Focus.Object
	d := r.newDraft(id, r.selected(&e, id), e)
	// The relations held, and name other Pods than the subject.
	d.e.With, d.e.ApartFrom = nil, nil
	// An outcome that was found later may break further fields.
	check = r.judge(id, &d.e)
	d.refreshStates(check)
	d.refreshPlaces(check)
	if !r.holds(id, &d.e) {
		return nil
	}
	d.e.With, d.e.ApartFrom = e.With, e.ApartFrom
	return &d.e
}

func (d *draft) refreshStates(check result.Check) {
	waits := len(d.in(result.Pending)) > 0
	if failedOn(check, "running") {
		d.e.Running = d.countIn(result.Running)
	}
	if !waits {
		d.e.Because = nil
	}
	stalls := len(d.in(result.NotStarted)) > 0
	if failedOn(check, "cannotStart") || stalls && d.e.CannotStart == nil {
		d.e.CannotStart = d.countIn(result.NotStarted)
	}
	if failedOn(check, "message") || !waits && !d.e.MessageIsOfStart() {
		d.e.Message = nil
	}
	if failedOn(check, "because", "message") || failedOn(check, "pending") && d.e.Because == nil && d.e.Message == nil {
		d.tryCauses()
	}
	if failedOn(d.judge(d.id, &d.e), "pending") || failedOn(check, "pending") && waits {
		d.e.Pending = d.countIn(result.Pending)
	}
	if failedOn(check, "refused") {
		d.e.Refused = refusal(d.refused())
	}
	if failedOn(check, "rollout") {
		d.e.Rollout = ""
		for _, state := range []result.Rollout{result.RolloutStuck, result.RolloutComplete} {
			d.try("rollout", func(e *scenario.ExpectPods) { e.Rollout = state })
		}
	}
	if failedOn(check, "evicted") {
		d.e.Evicted = d.count(func(w *workload.Workload) int { return len(w.Evicted) })
	}
}

// refreshPlaces drops a field for which no value holds, and then says what it can with nodes.
func (d *draft) refreshPlaces(check result.Check) {
	dropped := failedOn(check, "notNodes", "nodes")
	if failedOn(check, "eligible") && !d.tryEligible() {
		d.e.Eligible, dropped = nil, true
	}
	if failedOn(check, "perNode") && !d.tryPerNode() {
		d.e.PerNode, dropped = nil, true
	}
	if failedOn(check, "spread") && !d.trySpread(d.e.Spread.By) {
		d.e.Spread, dropped = nil, true
	}
	if failedOn(check, "where") {
		d.refreshWhere()
	}
	if failedOn(check, "notNodes") {
		d.e.NotNodes = nil
	}
	if failedOn(check, "nodes") {
		d.e.Nodes = nil
	}
	if dropped && d.e.Nodes == nil && d.e.PerNode == nil {
		d.tryNodes()
	}
}

// trySpread states the most Pods that share a value of the label, unless that can be all of them.
func (d *draft) trySpread(by string) bool {
	most := d.count(func(w *workload.Workload) (most int) {
		counts := map[string]int{}
		for _, pod := range w.In(result.Running) {
			counts[d.nodes[pod.Node][by]]++
			most = max(most, counts[d.nodes[pod.Node][by]])
		}
		return most
	}).Max
	return *most < *d.countIn(result.Running).Max &&
		d.try("spread", func(e *scenario.ExpectPods) { e.Spread = &scenario.Spread{By: by, MaxPerDomain: most} })
}

func (d *draft) refreshWhere() {
	refreshed := slices.Clone(d.e.Where)
	for i, where := range refreshed {
		if !d.try("where", func(e *scenario.ExpectPods) { e.Where = []scenario.Where{where} }) {
			inside := d.nodes.matching(where.Nodes)
			refreshed[i].Count = *d.count(func(w *workload.Workload) int {
				return len(slices.DeleteFunc(w.In(result.Running), func(pod *result.Pod) bool { return !inside.Has(pod.Node) }))
			})
		}
	}
	d.e.Where = refreshed
}
