package diff

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// layout is the nodes of one cluster in one outcome, and where its Pods were before the step.
type layout struct {
	nodes   []string
	index   map[string]int
	domains map[string]domains
	earlier map[result.ObjectID]*result.Pod
}

// domains are the values of one node label. Domain 0 has the nodes that lack it.
type domains struct {
	ofNode []int
	count  int
}

func newLayout(cluster, before *result.Cluster) *layout {
	l := &layout{index: map[string]int{}, domains: map[string]domains{}, earlier: map[result.ObjectID]*result.Pod{}}
	values := map[string]map[string]int{}
	for i, node := range cluster.Nodes {
		l.nodes, l.index[node.Name] = append(l.nodes, node.Name), i
		for key, value := range node.Labels {
			if values[key] == nil {
				values[key], l.domains[key] = map[string]int{}, domains{ofNode: make([]int, len(cluster.Nodes))}
			}
			values[key][value] = cmp.Or(values[key][value], len(values[key])+1)
			l.domains[key].ofNode[i] = values[key][value]
		}
	}
	slices.Sort(l.nodes)
	for key, d := range l.domains {
		l.domains[key] = domains{d.ofNode, len(values[key])}
	}
	maps.DeleteFunc(l.domains, func(key string, d domains) bool { return d.count < 2 && key != corev1.LabelHostname })
	for i := range before.Pods {
		l.earlier[workload.PodID(&before.Pods[i])] = &before.Pods[i]
	}
	return l
}

// split returns the Pods that kept their nodes, and in order those that got theirs in this step.
func (l *layout) split(w *workload.Workload) (kept, fresh []*result.Pod) {
	for _, pod := range w.Pods {
		was := l.earlier[workload.PodID(pod)]
		switch {
		case pod.Node == "":
		case was != nil && was.Node == pod.Node && orderOf(was) == orderOf(pod):
			kept = append(kept, pod)
		default:
			fresh = append(fresh, pod)
		}
	}
	slices.SortStableFunc(fresh, func(a, b *result.Pod) int { return cmp.Compare(orderOf(a), orderOf(b)) })
	return kept, fresh
}

func orderOf(pod *result.Pod) int {
	if pod.Placement == nil {
		return 0
	}
	return pod.Placement.Order
}

func (l *layout) indexes(nodes ...string) (found []int) {
	for _, node := range nodes {
		if i, present := l.index[node]; present {
			found = append(found, i)
		}
	}
	return found
}

// limit is the worst that the filters let a workload do by one node label, whatever the scores then chose.
type limit struct {
	// most is the Pods in one domain, and skew how many more that is than in the emptiest.
	most, skew int
	domains    int
	// seen has those two numbers in single outcomes.
	seen []string
}

// limits tries each new Pod on each of its eligible nodes. The domains are those of the open nodes.
func (l *layout) limits(kept, fresh []*result.Pod, open []string) map[string]*limit {
	limits, counts, used := map[string]*limit{}, map[string][]int{}, map[string][]int{}
	for key, d := range l.domains {
		counts[key] = make([]int, d.count+1)
		for _, node := range l.indexes(open...) {
			used[key] = append(used[key], d.ofNode[node])
		}
		used[key] = without(sorted(used[key]), []int{0})
	}
	for i, pod := range slices.Concat(kept, fresh) {
		var eligible []int
		if i >= len(kept) {
			eligible = l.indexes(pod.Placement.Eligible...)
		}
		for key, d := range l.domains {
			count, worst := counts[key], entry(limits, key)
			most, least := 0, i
			for _, node := range eligible {
				if d.ofNode[node] > 0 {
					most = max(most, count[d.ofNode[node]]+1)
				}
			}
			for _, domain := range used[key] {
				least = min(least, count[domain])
			}
			worst.most, worst.skew, worst.domains = max(worst.most, most), max(worst.skew, most-least), d.count
			for _, node := range l.indexes(pod.Node) {
				count[d.ofNode[node]]++
			}
		}
	}
	return limits
}

// shape is the number of Pods in each domain that holds any, largest first.
func (l *layout) shape(pods []*result.Pod, key string) []int {
	d, present := l.domains[key]
	if !present {
		return nil
	}
	counts := map[int]int{}
	for _, pod := range pods {
		for _, node := range l.indexes(pod.Node) {
			counts[d.ofNode[node]]++
		}
	}
	return slices.SortedFunc(maps.Values(counts), func(a, b int) int { return b - a })
}
