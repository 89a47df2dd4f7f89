package record

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// The judge weighs a Pod's own ties, and those of the Pods that it is drawn to or kept from. A
// person chose what to expect; a recorder has to be wary of the other ways in which chance gets in.

// unsettledIn lists the workloads that another tie-break would have laid out differently.
func (r *recorder) unsettledIn(seen *result.Observation) []*podSet {
	if found, known := r.unsettled[seen]; known {
		return found
	}
	var found []*podSet
	for _, cluster := range workload.Clusters(seen) {
		for _, g := range podSetsOf(cluster) {
			layout := &scenario.ExpectPods{Base: scenario.Base{Cluster: cluster.Name}, Pods: scenario.PodSet{Ref: r.ref(g.id)}, PerNode: g.perNode()}
			if len(g.running) > 0 && failedOn(r.judge(seen, g.id, layout), "perNode") {
				found = append(found, g)
			}
		}
	}
	r.unsettled[seen] = found
	return found
}

// forerunners are the unsettled workloads that took room before the Pods had their last turn.
func (r *recorder) forerunners(g *podSet) []*podSet {
	return slices.DeleteFunc(slices.Clone(r.unsettledIn(r.seen)), func(other *podSet) bool {
		return !slices.Contains(g.clusters, other.clusters[0]) || slices.Contains(g.running, other.running[0]) || other.firstOrder() > g.lastOrder()
	})
}

// churned reports whether Pods have been removed. Their ties are gone with them, and a controller
// that scales down breaks ties of its own.
func (r *recorder) churned(g *podSet) bool {
	return slices.ContainsFunc(r.history, func(seen *result.Observation) bool {
		return slices.ContainsFunc(g.clusters, func(cluster *result.Cluster) bool { return len(seen.Cluster(cluster.Name).Evicted) > 0 })
	})
}

// exposed reports whether the Pods' scores and filters hung on chance that the judge cannot see.
func (r *recorder) exposed(g *podSet) bool { return len(r.forerunners(g)) > 0 || r.churned(g) }

// waitsByChance reports whether a Pending Pod could have had room, had an earlier Pod gone to the
// node with which its own tied.
func (r *recorder) waitsByChance(g *podSet) bool {
	open := g.open(g.pending)
	return slices.ContainsFunc(r.forerunners(g), func(other *podSet) bool {
		return slices.ContainsFunc(other.running, func(pod *result.Pod) bool {
			return open[pod.Node] && slices.ContainsFunc(placementOf(pod).Tied, func(node string) bool { return !open[node] })
		})
	})
}

// sentByChance reports whether Karmada could have divided the workload differently.
func (r *recorder) sentByChance(id result.ObjectID) bool {
	return len(propagationOf(r.seen, id).Alternatives) > 0
}

// hasTies reports whether anything in the run was left to chance.
func hasTies(outcome result.Scenario) bool {
	return slices.ContainsFunc(outcome.Steps, func(step result.Step) bool {
		return slices.ContainsFunc(step.Observation.Propagations, func(p result.Propagation) bool { return len(p.Alternatives) > 0 }) ||
			slices.ContainsFunc(step.Observation.Clusters, func(cluster result.Cluster) bool {
				return slices.ContainsFunc(cluster.Pods, func(pod result.Pod) bool { return len(placementOf(&pod).Tied) > 0 })
			})
	})
}
