package observe

import (
	"slices"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// Readiness adds each cluster's changes to an observation, numbered from 1 across them all.
func Readiness(observation *result.Observation, states []clusters.State) {
	var orders []int64
	for _, state := range states {
		for _, change := range state.Readiness {
			orders = append(orders, change.Order)
		}
	}
	slices.Sort(orders)
	for i, state := range states {
		cluster := &observation.Clusters[i]
		for _, change := range state.Readiness {
			at, _ := slices.BinarySearch(orders, change.Order)
			cluster.Readiness = append(cluster.Readiness, result.ReadinessChange{
				Order: at + 1, Namespace: change.Pod.Namespace, Pod: change.Pod.Name, Ready: change.Ready,
			})
		}
	}
}
