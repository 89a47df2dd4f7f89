package record

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// selected finds the Pods that a check was about.
func (r *recorder) selected(e *scenario.ExpectPods, check result.Check) (g *podSet, byChance bool) {
	g = &podSet{id: check.Focus.Object}
	focus := map[result.PodID]bool{}
	for _, id := range check.Focus.Pods {
		focus[id] = true
	}
	for _, cluster := range workload.Clusters(r.seen) {
		if name := cmp.Or(e.Cluster, r.step.Cluster); name != "" && name != cluster.Name {
			continue
		}
		g.clusters = append(g.clusters, cluster)
		for i, pod := range cluster.Pods {
			if focus[result.PodID{Cluster: cluster.Name, Namespace: pod.Namespace, Name: pod.Name}] {
				g.add(&cluster.Pods[i])
			}
		}
		for _, w := range cluster.Workloads {
			if w.ID == g.id || slices.Contains(w.Owners, g.id) || e.Pods.Selector != nil && e.Pods.Selector.Matches(labels.Set(w.PodLabels)) {
				g.refused, byChance = cmp.Or(g.refused, w.Refused), byChance || r.sentByChance(w.ID)
			}
		}
	}
	// All members together have the same number however it is divided.
	wholeCount := len(g.clusters) > 1 && len(g.pending) == 0 && len(check.Mismatches) == 1 && failedOn(check, "running")
	return g, byChance && !wholeCount || r.waitsByChance(g)
}

func (r *recorder) refreshPods(e scenario.ExpectPods, check result.Check) scenario.Expectation {
	// No one value describes every workload.
	if e.Pods.All {
		return nil
	}
	g, byChance := r.selected(&e, check)
	if byChance || failedOn(check, "evicted") && len(r.unsettledIn(r.before)) > 0 {
		return nil
	}
	// The relations held, and name other Pods than the subject.
	d := draft{r, g, e}
	d.e.With, d.e.ApartFrom = nil, nil
	d.refreshStates(check)
	d.refreshPlaces(check)
	if !r.holds(g.id, &d.e) {
		return nil
	}
	d.e.With, d.e.ApartFrom = e.With, e.ApartFrom
	return &d.e
}

func (d *draft) refreshStates(check result.Check) {
	if failedOn(check, "running") {
		d.e.Running = new(exactly(len(d.running)))
	}
	if len(d.pending) == 0 {
		d.e.Because, d.e.Message = nil, nil
	}
	if failedOn(check, "message") {
		d.e.Message = nil
	}
	if failedOn(check, "because", "message") || failedOn(check, "pending") && d.e.Because == nil && d.e.Message == nil {
		d.e.Because = d.causes()
	}
	if failedOn(d.judge(d.seen, d.id, &d.e), "pending") || failedOn(check, "pending") && len(d.pending) > 0 {
		d.e.Pending = new(exactly(len(d.pending)))
	}
	if failedOn(check, "refused") {
		d.e.Refused = refusal(d.refused)
	}
	if failedOn(check, "rollout") {
		d.e.Rollout = map[result.Rollout]result.Rollout{result.RolloutStuck: result.RolloutComplete, result.RolloutComplete: result.RolloutStuck}[d.e.Rollout]
	}
	for n := 0; failedOn(check, "evicted") && n <= d.evictions(); n++ {
		if d.try("evicted", func(e *scenario.ExpectPods) { e.Evicted = new(exactly(n)) }) {
			break
		}
	}
}

func (g *podSet) evictions() (n int) {
	for _, cluster := range g.clusters {
		n += len(cluster.Evicted)
	}
	return n
}

// refreshPlaces drops a field for which no value is sure to hold, and says what it can with nodes.
func (d *draft) refreshPlaces(check result.Check) {
	written := d.e
	if failedOn(check, "eligible") && !d.tryEligible() {
		d.e.Eligible = nil
	}
	if failedOn(check, "perNode") && !d.tryPerNode() {
		d.e.PerNode = nil
	}
	if failedOn(check, "spread") && !d.trySpread(written.Spread.By) {
		d.e.Spread = nil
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
	if placeFields(d.e) < placeFields(written) && d.e.Nodes == nil && d.e.PerNode == nil {
		d.tryNodes()
	}
}

func (d *draft) refreshWhere() {
	written := d.e.Where
	var kept []scenario.Where
	for _, where := range written {
		counted := scenario.Where{Nodes: where.Nodes, Count: exactly(d.within(where.Nodes))}
		for i, option := range []scenario.Where{where, counted} {
			if (i == 0 || !d.exposed(d.podSet)) && d.try("where", func(e *scenario.ExpectPods) { e.Where = []scenario.Where{option} }) {
				kept = append(kept, option)
				break
			}
		}
	}
	d.e.Where = kept
}

func (g *podSet) within(set scenario.NodeSet) (n int) {
	inside := map[string]bool{}
	for _, node := range g.nodes() {
		inside[node.Name] = slices.Contains(set.Names, node.Name) || set.Selector != nil && set.Selector.Matches(labels.Set(node.Labels))
	}
	for _, pod := range g.running {
		if inside[pod.Node] {
			n++
		}
	}
	return n
}

// placeFields counts the fields that say where the Pods are.
func placeFields(e scenario.ExpectPods) int {
	written := []bool{e.Eligible != nil, e.PerNode != nil, e.Spread != nil, e.Where != nil, e.NotNodes != nil, e.Nodes != nil}
	return len(slices.DeleteFunc(written, func(is bool) bool { return !is }))
}
