package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilnode "k8s.io/component-helpers/node/topology"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// leastSample is the number of feasible nodes up to which the scheduler looks at them all.
const leastSample = 100

// sampleSize is the number of feasible nodes at which kube-scheduler stops looking.
func sampleSize(nodes, percentage int) int {
	if percentage == 0 {
		percentage = max(50-nodes/125, 5)
	}
	return max(nodes*percentage/100, leastSample)
}

// sample returns the nodes that get scored. The scheduler would walk its list of nodes from where
// it last stopped, which depends on all that it has ever done. So it is told to filter every node,
// and the walk is made here, from a start that can be chosen.
func (s *Scheduler) sample(pod *corev1.Pod, feasible []string) []string {
	if node, found := s.namedFor(pod, feasible); found {
		return []string{node}
	}
	if len(feasible) <= leastSample {
		return feasible
	}
	nodes := journal.List[*corev1.Node](s.Journal, journal.Nodes)
	size := sampleSize(len(nodes), s.percentages[pod.Spec.SchedulerName])
	if len(feasible) <= size {
		return feasible
	}
	list := slices.DeleteFunc(zonesInTurn(nodes), func(node string) bool {
		_, found := slices.BinarySearch(feasible, node)
		return !found
	})
	start := s.nextSample
	if steering := s.steerer(); steering != nil {
		start = steering.Sample(pod, list, size)
	}
	s.nextSample = (start + size) % len(list)
	return Window(list, start, size)
}

// Window returns so many nodes from a start, going round at the end of the list.
func Window(list []string, start, size int) []string {
	return slices.Concat(list, list)[start%len(list):][:min(size, len(list))]
}

// zonesInTurn lists nodes as the scheduler does: one of each zone, then another of each.
func zonesInTurn(nodes []*corev1.Node) []string {
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	names, rounds, seen := make([]string, len(nodes)), map[string]int{}, map[string]int{}
	for i, node := range nodes {
		zone := utilnode.GetZoneKey(node)
		names[i], rounds[node.Name] = node.Name, seen[zone]
		seen[zone]++
	}
	slices.SortStableFunc(names, func(a, b string) int { return rounds[a] - rounds[b] })
	return names
}
