package turns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/scheduler"
)

// starts is about how many places in a large cluster's list of nodes are offered to start from.
const starts = 16

// Node implements [scheduler.Steering].
func (t *Turns) Node(pod *corev1.Pod, best []string, preempting bool) string {
	if len(best) == 1 {
		return best[0]
	}
	if t.isCoarse() {
		next, _ := slices.BinarySearch(best, t.Favourite())
		return best[next%len(best)]
	}
	verb := " went to "
	if preempting {
		verb = " preempted Pods on "
	}
	choice := clusters.Choice{Describe: func(i int) string {
		if len(best) == 2 {
			return pod.Name + verb + best[i] + ", which tied with " + best[1-i]
		}
		return fmt.Sprintf("%s%s%s, which tied with %d other nodes", pod.Name, verb, best[i], len(best)-1)
	}}
	before, after := []clusters.Fact{t.presentFact(pod)}, t.podFact(pod, bound, "")
	if preempting {
		after.What += " by preemption"
	}
	for _, node := range best {
		after.Node = node
		choice.Options = append(choice.Options, clusters.Option{Name: node, Remove: before, Add: []clusters.Fact{after}})
	}
	return best[t.choose(choice)]
}

// Favourite implements [scheduler.Steering]. It offers one node of each pool.
func (t *Turns) Favourite() string {
	t.mu.Lock()
	favourite := t.favourite
	t.mu.Unlock()
	if favourite != "" {
		return favourite
	}
	firsts := map[string]string{}
	for _, node := range journal.List[*corev1.Node](t.Journal, journal.Nodes) {
		shared := maps.Clone(node.Labels)
		delete(shared, corev1.LabelHostname)
		pool := labels.Set(shared).String()
		firsts[pool] = min(cmp.Or(firsts[pool], node.Name), node.Name)
	}
	nodes := slices.Sorted(maps.Values(firsts))
	choice := clusters.Choice{Partial: true, Describe: func(i int) string { return "ties went to " + nodes[i] + ", or to the next node by name" }}
	for _, node := range nodes {
		choice.Options = append(choice.Options, clusters.Option{Name: node, Add: []clusters.Fact{t.aimedAt(node, "is favoured")}})
	}
	favourite = nodes[t.choose(choice)]
	t.mu.Lock()
	defer t.mu.Unlock()
	t.favourite = favourite
	return favourite
}

// aimedAt is a fact that makes it likelier that Pods land on the node.
func (t *Turns) aimedAt(node, what string) clusters.Fact {
	return clusters.Fact{Cluster: t.Cluster, Node: node, Workload: what, What: what}
}

// Sample implements [scheduler.Steering]. Where the scheduler starts is chance, and each later
// sample follows on from the last. Every node is in some of the samples on offer, and out of others.
func (t *Turns) Sample(pod *corev1.Pod, list []string, size int) int {
	t.mu.Lock()
	next := t.start
	t.mu.Unlock()
	if next == nil {
		stride := max(min(len(list)/starts, size, len(list)-size), len(list)/(8*starts), 1)
		choice := clusters.Choice{Partial: true, Describe: func(i int) string {
			return fmt.Sprintf("the scheduler scored only %d of %d nodes at a time, starting at %s for %s", size, len(list), list[i*stride], pod.Name)
		}}
		for start := 0; start < len(list); start += stride {
			option := clusters.Option{Name: "from " + list[start]}
			for _, node := range scheduler.Window(list, start, size) {
				option.Add = append(option.Add, t.aimedAt(node, "is sampled"))
			}
			choice.Options = append(choice.Options, option)
		}
		next = new(t.choose(choice) * stride)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start = new((*next + size) % len(list))
	return *next
}
