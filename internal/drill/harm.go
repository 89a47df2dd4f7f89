package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// harm is what one outcome of a trial does to one workload.
type harm struct {
	result.Finding
	id    result.ObjectID
	rule  rule
	after *standing
}

// harmsOf judges one outcome. A workload that was broken before has no standing to lose.
func harmsOf(start *layout, t trial, seen *result.Observation) (harms []*harm) {
	after, blocks, fewest := standings(seen, t.member), blocksOf(seen), fewestOf(seen, t.member)
	for _, id := range slices.SortedFunc(maps.Keys(start.workloads), func(a, b result.ObjectID) int { return cmp.Compare(a.String(), b.String()) }) {
		before := start.workloads[id]
		// A bare Pod that has gone, or a member's own workload, is still wanted.
		now := cmp.Or(after[id], &standing{id: id, wanted: before.wanted})
		h := &harm{id: id, after: now, Finding: result.Finding{
			Drill: t.drill, Target: t.target, Workload: id.String(), Wanted: now.wanted, Fewest: fewest(id, now.ready), Ready: now.ready,
		}}
		if !before.isBroken() && !before.isBatch() && before.wanted > 0 {
			h.judge(before, t)
		}
		if block, blocked := blocks[id]; blocked && h.Severity != result.Down {
			h.Severity, h.Why, h.rule = result.Blocked, block.why, block.rule
			// A budget that waits for a replacement is not the whole cause.
			if why, _ := now.shortfall(); len(now.unplaced()) > 0 {
				h.Why += " Its replacement waits: " + why
			}
		}
		delete(blocks, id)
		if h.Severity != "" {
			harms = append(harms, h)
		}
	}
	// What is left is a node that may not be cordoned.
	for id, block := range blocks {
		finding := result.Finding{Drill: t.drill, Target: t.target, Workload: id.String(), Severity: result.Blocked, Why: block.why}
		harms = append(harms, &harm{id: id, after: &standing{}, Finding: finding})
	}
	return harms
}

func (h *harm) judge(before *standing, t trial) {
	now := h.after
	// A DaemonSet is for the nodes that there are, and loses nothing with one of them.
	if now.id.Kind == "DaemonSet" && (len(t.nodes) > 0 || t.member != "") {
		if len(now.unplaced()) > 0 {
			h.Severity = result.Degraded
			h.Why, h.rule = now.shortfall()
		}
		return
	}
	stuck := t.restarted == now.id && now.stuck != ""
	switch {
	case h.Fewest == 0 && (before.wanted > 1 || now.ready == 0):
		h.Severity = result.Down
	case stuck:
		h.Severity = result.Blocked
	case now.ready < now.wanted:
		h.Severity = result.Degraded
	case h.Fewest == 0:
		h.Severity = result.Restart
	default:
		return
	}
	if stuck || now.ready < now.wanted {
		h.Why, h.rule = now.shortfall()
	} else {
		h.Why, h.rule = gap(before, t)
	}
	if now.id.Kind == "Pod" && len(now.unplaced()) == 0 {
		h.Why, h.rule = "it has no controller, so nothing replaces it", rule{}
	}
}

// gap says why a workload that ends whole had no ready Pod for a while.
func gap(before *standing, t trial) (string, rule) {
	replicas := rule{object: []string{"spec", "replicas"}}
	switch {
	case t.restarted == before.id:
		why := "its strategy stops every old Pod before a new one is ready"
		if before.wanted == 1 {
			why = "its one Pod is stopped before the new one is ready"
		}
		return why, rule{object: []string{"spec", "strategy"}, otherwise: &replicas}
	case t.drill == result.DrillRollout || t.drill == result.DrillPeak:
		return "Pods of a higher priority preempt it", rule{pod: []string{"priorityClassName"}}
	case before.wanted == 1 && t.drill == result.DrillUpgrade:
		return "its one Pod is evicted before another is ready", replicas
	case t.drill == result.DrillUpgrade:
		return "its Pods can come to share a node, and no disruption budget keeps one of them through the drain", rule{budget: true, otherwise: &replicas}
	case before.wanted == 1:
		return "its one Pod is on " + t.place() + ", and is replaced only once it has been evicted", replicas
	}
	together := rule{pod: []string{"affinity"}, otherwise: &rule{pod: []string{"nodeSelector"}, otherwise: &replicas}}
	return fmt.Sprintf("all %d of its Pods are on %s, and are replaced only once they have been evicted", before.wanted, t.place()), together
}

func (t trial) place() string {
	if t.drill == result.DrillZone {
		return "the nodes of zone " + t.target
	}
	return t.target
}

// fewestOf returns what gives the fewest ready Pods of a workload. Most had no change, and cost nothing.
func fewestOf(seen *result.Observation, lost string) func(id result.ObjectID, ready int) int {
	clusters, changed := serving(seen, lost), map[result.ObjectID]bool{}
	for _, cluster := range clusters {
		owners := ownersIn(cluster)
		for _, change := range cluster.Readiness {
			changed[owners[[2]string{change.Namespace, change.Pod}]] = true
		}
	}
	return func(id result.ObjectID, ready int) int {
		if !changed[id] {
			return ready
		}
		return workload.Available(clusters, func(pod *result.Pod) bool { return workload.Of(pod) == id })
	}
}

// ownersIn has the workload of each Pod, by namespace and name.
func ownersIn(cluster *result.Cluster) map[[2]string]result.ObjectID {
	owners := map[[2]string]result.ObjectID{}
	for _, pods := range [][]result.Pod{cluster.Evicted, cluster.Pods} {
		for i := range pods {
			owners[[2]string{pods[i].Namespace, pods[i].Name}] = workload.Of(&pods[i])
		}
	}
	return owners
}

type block struct {
	why  string
	rule rule
}

// blocksOf has what keeps a drain from finishing, and what the drill's own requests were refused for.
func blocksOf(seen *result.Observation) map[result.ObjectID]block {
	blocks := map[result.ObjectID]block{}
	for _, request := range seen.Requests {
		if request.Verdict != result.Admitted && request.Object.Kind != "Pod" {
			blocks[request.Object] = block{why: request.Message}
		}
	}
	if seen.Drain == nil {
		return blocks
	}
	owners := ownersIn(seen.Cluster(seen.Drain.Cluster))
	for _, blocked := range seen.Drain.Blocked {
		id := cmp.Or(owners[[2]string{blocked.Pod.Namespace, blocked.Pod.Name}],
			result.ObjectID{Kind: "Pod", Namespace: blocked.Pod.Namespace, Name: blocked.Pod.Name})
		blocks[id] = block{why: strings.TrimSuffix(blocked.Message, ".") + ".", rule: rule{budget: true}}
	}
	return blocks
}

// around returns the clusters before and after a drill. Of large ones it keeps the workload's Pods, and their nodes.
func around(id result.ObjectID, before, after *result.Observation) (*result.Observation, *result.Observation) {
	const mostPods, mostNodes = 100, 24
	others := func(pod result.Pod) bool { return workload.Of(&pod) != id }
	used := map[[2]string]bool{}
	for _, cluster := range slices.Concat(before.Clusters, after.Clusters) {
		for _, pod := range without(cluster.Pods, others) {
			used[[2]string{cluster.Name, pod.Node}] = true
		}
	}
	trim := func(seen *result.Observation) *result.Observation {
		trimmed := &result.Observation{Drain: seen.Drain}
		for _, cluster := range seen.Clusters {
			cluster.Readiness, cluster.Evicted = nil, nil
			if len(cluster.Pods) > mostPods || len(cluster.Nodes) > mostNodes {
				cluster.Pods = without(cluster.Pods, others)
				cluster.Workloads = without(cluster.Workloads, func(w result.Workload) bool { return w.ID != id })
				cluster.Nodes = without(cluster.Nodes, func(node result.Node) bool { return !used[[2]string{cluster.Name, node.Name}] })
			}
			trimmed.Clusters = append(trimmed.Clusters, cluster)
		}
		return trimmed
	}
	return trim(before), trim(after)
}

// without is slices.DeleteFunc into a new slice, which keeps none of the old one alive.
func without[T any](items []T, dropped func(T) bool) (kept []T) {
	for _, item := range items {
		if !dropped(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
