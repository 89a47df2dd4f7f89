package workload

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// Available is the fewest Pods of a set that were ready at any moment of a step, in some clusters together.
func Available(clusters []*result.Cluster, inSet func(*result.Pod) bool) int {
	var ready int
	var changes []result.ReadinessChange
	for _, cluster := range clusters {
		members := map[[2]string]bool{}
		for _, pods := range [][]result.Pod{cluster.Evicted, cluster.Pods} {
			for i := range pods {
				if pod := &pods[i]; inSet(pod) {
					members[[2]string{pod.Namespace, pod.Name}] = true
					if pod.Ready {
						ready++
					}
				}
			}
		}
		for _, change := range cluster.Readiness {
			if members[[2]string{change.Namespace, change.Pod}] {
				changes = append(changes, change)
			}
		}
	}
	// It goes back from the end of the step.
	slices.SortFunc(changes, func(a, b result.ReadinessChange) int { return b.Order - a.Order })
	fewest := ready
	for _, change := range changes {
		if change.Ready {
			ready--
		} else {
			ready++
		}
		fewest = min(fewest, ready)
	}
	return max(fewest, 0)
}
