package record

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// podSet is the Pods that one expectation is about.
type podSet struct {
	id               result.ObjectID
	clusters         []*result.Cluster
	running, pending []*result.Pod
	refused          string
	stuck            bool
}

func (g *podSet) add(pod *result.Pod) {
	switch pod.State {
	case result.Running:
		g.running = append(g.running, pod)
	case result.Pending:
		g.pending = append(g.pending, pod)
	}
}

// podSetsOf has the Pods of each workload.
func podSetsOf(cluster *result.Cluster) (all []*podSet) {
	for _, w := range workload.All(cluster) {
		if w.Exists {
			all = append(all, &podSet{
				id: w.ID, clusters: []*result.Cluster{cluster}, running: w.In(result.Running), pending: w.In(result.Pending),
				refused: w.Refused, stuck: w.Rollout == result.RolloutStuck,
			})
		}
	}
	return all
}

func (g *podSet) perNode() map[string]scenario.Count {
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

// firstOrder and lastOrder bound the Pods' turns with the scheduler. A Pending Pod's never ends.
func (g *podSet) firstOrder() int {
	first := math.MaxInt
	for _, pod := range g.running {
		first = min(first, placementOf(pod).Order)
	}
	return first
}

func (g *podSet) lastOrder() int {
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

func (g *podSet) eligible() map[string]bool {
	return nodesOf(g.running, func(pod *result.Pod) []string { return placementOf(pod).Eligible })
}

// best is the nodes that had the top score for any Pod.
func (g *podSet) best() map[string]bool {
	return nodesOf(g.running, func(pod *result.Pod) []string { return append([]string{pod.Node}, placementOf(pod).Tied...) })
}

func (g *podSet) nodes() []result.Node {
	var nodes []result.Node
	for _, cluster := range g.clusters {
		nodes = append(nodes, cluster.Nodes...)
	}
	return nodes
}

// open is the nodes that no fixed cause closes to one of the Pods.
func (g *podSet) open(pods []*result.Pod) map[string]bool {
	var all []string
	for _, node := range g.nodes() {
		all = append(all, node.Name)
	}
	return nodesOf(pods, func(pod *result.Pod) []string { return sets.New(all...).Delete(pod.Shut()...).UnsortedList() })
}

// mostNamed is how many nodes are listed before a selector reads better.
const mostNamed = 4

func (g *podSet) labelKeys() []string {
	return slices.Sorted(maps.Keys(nodesOf(g.running, func(pod *result.Pod) []string { return pod.NodeLabelKeys })))
}

// nodeSet writes the nodes as a label that they alone have, if the Pods' rules mention it or the
// list would be long.
func (g *podSet) nodeSet(names map[string]bool) *scenario.NodeSet {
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
func (g *podSet) domains(by string) (most, used int) {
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
