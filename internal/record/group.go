package record

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// group is the Pods that one expectation is about.
type group struct {
	id               result.ObjectID
	clusters         []*result.Cluster
	running, pending []*result.Pod
	refused          string
	stuck            bool
}

func (g *group) add(pod *result.Pod) {
	switch pod.State {
	case result.Running:
		g.running = append(g.running, pod)
	case result.Pending:
		g.pending = append(g.pending, pod)
	}
}

// groupsOf has one group for each workload that nothing owns, and for each bare Pod.
func groupsOf(cluster *result.Cluster) []*group {
	var groups []*group
	byID := map[result.ObjectID]*group{}
	find := func(id result.ObjectID, owners []result.ObjectID) *group {
		if len(owners) > 0 {
			id = owners[len(owners)-1]
		}
		if byID[id] == nil {
			byID[id] = &group{id: id, clusters: []*result.Cluster{cluster}}
			groups = append(groups, byID[id])
		}
		return byID[id]
	}
	for _, w := range cluster.Workloads {
		g := find(w.ID, w.Owners)
		g.refused, g.stuck = cmp.Or(g.refused, w.Refused), g.stuck || w.ID == g.id && w.Rollout == result.RolloutStuck
	}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		find(result.ObjectID{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, pod.Owners).add(pod)
	}
	return groups
}

// withPods leaves out a Karmada control plane, which holds only templates.
func withPods(seen *result.Observation) []*result.Cluster {
	var all []*result.Cluster
	for i := range seen.Clusters {
		if i > 0 || len(seen.Clusters) == 1 {
			all = append(all, &seen.Clusters[i])
		}
	}
	return all
}

func (g *group) perNode() map[string]scenario.Count {
	counts := map[string]int{}
	for _, pod := range g.running {
		counts[pod.Node]++
	}
	exact := make(map[string]scenario.Count, len(counts))
	for node, n := range counts {
		exact[node] = exactly(n)
	}
	return exact
}

// firstOrder and lastOrder bound the group's turns with the scheduler. A Pending Pod's never ends.
func (g *group) firstOrder() int {
	first := math.MaxInt
	for _, pod := range g.running {
		first = min(first, placementOf(pod).Order)
	}
	return first
}

func (g *group) lastOrder() int {
	if len(g.pending) > 0 {
		return math.MaxInt
	}
	last := 0
	for _, pod := range g.running {
		last = max(last, placementOf(pod).Order)
	}
	return last
}

func placementOf(pod *result.Pod) *result.Placement {
	return cmp.Or(pod.Placement, &result.Placement{})
}

// nodesOf gathers the nodes that pick names for any of the Pods.
func nodesOf(pods []*result.Pod, pick func(*result.Pod) []string) map[string]bool {
	nodes := map[string]bool{}
	for _, pod := range pods {
		for _, node := range pick(pod) {
			nodes[node] = true
		}
	}
	return nodes
}

func (g *group) eligible() map[string]bool {
	return nodesOf(g.running, func(pod *result.Pod) []string { return placementOf(pod).Eligible })
}

// best is the nodes that had the top score for any Pod.
func (g *group) best() map[string]bool {
	return nodesOf(g.running, func(pod *result.Pod) []string { return append([]string{pod.Node}, placementOf(pod).Tied...) })
}

func (g *group) nodes() []result.Node {
	var nodes []result.Node
	for _, cluster := range g.clusters {
		nodes = append(nodes, cluster.Nodes...)
	}
	return nodes
}

// fixedCauses rule a node out wherever the other Pods are.
var fixedCauses = []result.Cause{result.CauseGated, result.CauseCordoned, result.CauseTaint, result.CauseNodeAffinity}

// open is the nodes that no fixed cause closes to one of the Pods.
func (g *group) open(pods []*result.Pod) map[string]bool {
	all := g.nodes()
	return nodesOf(pods, func(pod *result.Pod) (open []string) {
		closed := map[string]bool{}
		for _, exclusion := range pod.RuledOut {
			for _, node := range exclusion.Nodes {
				closed[node] = closed[node] || slices.Contains(fixedCauses, exclusion.Cause)
			}
		}
		for _, node := range all {
			if !closed[node.Name] {
				open = append(open, node.Name)
			}
		}
		return open
	})
}

// mostNamed is how many nodes are listed before a selector reads better.
const mostNamed = 4

func (g *group) labelKeys() []string {
	return slices.Sorted(maps.Keys(nodesOf(g.running, func(pod *result.Pod) []string { return pod.NodeLabelKeys })))
}

// nodeSet writes the nodes as a label that they alone have, if the Pods' rules mention it or the
// list would be long.
func (g *group) nodeSet(names map[string]bool) *scenario.NodeSet {
	sorted, all := slices.AppendSeq([]string{}, maps.Keys(names)), g.nodes()
	slices.Sort(sorted)
	if first := slices.IndexFunc(all, func(node result.Node) bool { return names[node.Name] }); first >= 0 {
		keys := g.labelKeys()
		if len(names) > mostNamed {
			keys = append(keys, slices.Sorted(maps.Keys(all[first].Labels))...)
		}
		for _, key := range keys {
			value, has := all[first].Labels[key]
			selector := labels.SelectorFromSet(labels.Set{key: value})
			if has && key != corev1.LabelHostname && !slices.ContainsFunc(all, func(node result.Node) bool {
				return selector.Matches(labels.Set(node.Labels)) != names[node.Name]
			}) {
				return &scenario.NodeSet{Selector: selector}
			}
		}
	}
	return &scenario.NodeSet{Names: sorted}
}

// domains counts the running Pods by a node label, and returns the most in one and how many hold any.
func (g *group) domains(by string) (most, used int) {
	values := map[string]string{}
	for _, node := range g.nodes() {
		values[node.Name] = node.Labels[by]
	}
	counts := map[string]int{}
	for _, pod := range g.running {
		counts[values[pod.Node]]++
		most = max(most, counts[values[pod.Node]])
	}
	return most, len(counts)
}
