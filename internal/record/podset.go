package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// podSet is the Pods that one expectation is about, in each outcome.
type podSet []*workload.Workload

// in lists the Pods that are in a state in any outcome.
func (p podSet) in(state result.PodState) (pods []*result.Pod) {
	for _, w := range p {
		pods = append(pods, w.In(state)...)
	}
	return pods
}

// count is the range of a number over the outcomes.
func (p podSet) count(of func(*workload.Workload) int) *scenario.Count {
	counts := make([]int, len(p))
	for i, w := range p {
		counts[i] = of(w)
	}
	return new(between(counts))
}

func (p podSet) countIn(state result.PodState) *scenario.Count {
	return p.count(func(w *workload.Workload) int { return len(w.In(state)) })
}

func (p podSet) refused() (message string) {
	for _, w := range p {
		message = cmp.Or(message, w.Refused)
	}
	for _, w := range p {
		message = cmp.Or(message, w.Hindrance)
	}
	return message
}

// causes are those in the verdict on every Pending Pod.
func (p podSet) causes() (because []scenario.Because) {
	pending := p.in(result.Pending)
	for _, cause := range result.Causes() {
		if len(pending) > 0 && !slices.ContainsFunc(pending, func(pod *result.Pod) bool { return !slices.Contains(pod.Causes, cause) }) {
			because = append(because, scenario.Because{Cause: cause})
		}
	}
	return because
}

// perNode is the layout of the first outcome.
func (p podSet) perNode() map[string]scenario.Count {
	counts := map[string]int{}
	for _, pod := range p[0].In(result.Running) {
		counts[pod.Node]++
	}
	exact := make(map[string]scenario.Count, len(counts))
	for node, n := range counts {
		exact[node] = between([]int{n})
	}
	return exact
}

// gather joins the names that pick gives for each running Pod.
func (p podSet) gather(pick func(*result.Pod, *result.Placement) []string) sets.Set[string] {
	all := sets.New[string]()
	for _, pod := range p.in(result.Running) {
		all.Insert(pick(pod, cmp.Or(pod.Placement, &result.Placement{}))...)
	}
	return all
}

func (p podSet) eligible() sets.Set[string] {
	return p.gather(func(_ *result.Pod, placement *result.Placement) []string { return placement.Eligible })
}

// best is the nodes that had the top score for any Pod. The search tries only one of those that are alike.
func (p podSet) best() sets.Set[string] {
	return p.gather(func(pod *result.Pod, placement *result.Placement) []string {
		return append([]string{pod.Node}, placement.Tied...)
	})
}

// open is the nodes that no fixed cause closes to one of the Pods.
func (p podSet) open(nodes nodeLabels) sets.Set[string] {
	return p.gather(func(pod *result.Pod, _ *result.Placement) []string {
		return sets.KeySet(nodes).Delete(pod.Shut()...).UnsortedList()
	})
}

// nodeLabels has the labels of each node.
type nodeLabels map[string]labels.Set

// mostNamed is how many nodes are listed before a selector reads better.
const mostNamed = 4

// nodeSet writes some of the nodes as a label that they alone have, if the Pods' rules mention it
// or the list would be long.
func (p podSet) nodeSet(names sets.Set[string], nodes nodeLabels) *scenario.NodeSet {
	sorted := append([]string{}, sets.List(names)...)
	if len(sorted) == 0 {
		return &scenario.NodeSet{Names: sorted}
	}
	if len(names) > mostNamed && len(names) == len(nodes) {
		every, _ := labels.Parse(corev1.LabelHostname)
		return &scenario.NodeSet{Selector: every}
	}
	first := nodes[sorted[0]]
	keys := sets.List(p.gather(func(pod *result.Pod, _ *result.Placement) []string { return pod.NodeLabelKeys }))
	if len(names) > mostNamed {
		// A kubelet adds the beta labels, which a topology does not have.
		isBeta := func(key string) bool { return strings.HasPrefix(key, "beta.") }
		keys = append(keys, slices.DeleteFunc(slices.Sorted(maps.Keys(first)), isBeta)...)
	}
	for _, key := range keys {
		set := scenario.NodeSet{Selector: labels.SelectorFromSet(labels.Set{key: first[key]})}
		if key != corev1.LabelHostname && nodes.matching(set).Equal(names) {
			return &set
		}
	}
	return &scenario.NodeSet{Names: sorted}
}

func (n nodeLabels) matching(set scenario.NodeSet) sets.Set[string] {
	names := sets.New(set.Names...)
	for name, own := range n {
		if set.Selector != nil && set.Selector.Matches(own) {
			names.Insert(name)
		}
	}
	return names
}

func between(counts []int) scenario.Count {
	return scenario.Count{Min: new(slices.Min(counts)), Max: new(slices.Max(counts))}
}
