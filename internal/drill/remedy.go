package drill

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/workload"
)

// The most nodes that are added for one outcome, and the most pools that are tried.
const (
	mostSpares = 50
	mostPools  = 12
)

// shortage is a workload with Pods that wait in a cluster for what more nodes could give.
type shortage struct {
	finding *result.Finding
	id      result.ObjectID
	cluster string
}

func (h *harm) shortages(f *result.Finding) []shortage {
	scarce := []result.Cause{result.CauseResources, result.CausePorts, result.CausePodAntiAffinity}
	for _, pod := range h.after.unplaced() {
		if slices.ContainsFunc(pod.Causes, func(cause result.Cause) bool { return slices.Contains(scarce, cause) }) {
			return []shortage{{finding: f, id: h.id, cluster: pod.cluster}}
		}
	}
	return nil
}

// remedy adds nodes of one pool after another, for as long as each new one gets a Pod. It notes in
// each finding how many there were when its workload had no Pod left waiting.
func remedy(ctx context.Context, e *engine.Engine, t trial, short []shortage) error {
	var added []result.MoreNodes
	var spares int
	for _, p := range poolsOf(e.Topology(), t) {
		more := p.MoreNodes
		for spares < mostSpares && slices.ContainsFunc(short, func(s shortage) bool { return s.cluster == p.Cluster }) {
			spares++
			node := p.node
			node.Name = fmt.Sprint("drill-spare-", spares)
			in, err := e.Step(ctx, scenario.Step{Cluster: p.Cluster, Action: scenario.AddNodes{Nodes: []clusters.NodeGroup{node}}})
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(in.Observation.Cluster(p.Cluster).Pods, func(pod result.Pod) bool {
				return pod.Node == node.Name && workload.Of(&pod).Kind != "DaemonSet"
			}) {
				break
			}
			more.Count++
			now := standings(in.Observation, t.member)
			short = slices.DeleteFunc(short, func(s shortage) bool {
				whole := now[s.id] != nil && len(now[s.id].unplaced()) == 0
				if whole {
					s.finding.Remedy = append(slices.Clone(added), more)
				}
				return whole
			})
		}
		if more.Count > 0 {
			added = append(added, more)
		}
	}
	return nil
}

// pool is an entry of the topology in one of its zones, with one node like its own.
type pool struct {
	result.MoreNodes
	node clusters.NodeGroup
}

// poolsOf leaves out the zone or member that has been lost, and pools that are like an earlier one.
func poolsOf(topology clusters.Topology, t trial) (pools []pool) {
	known := map[string]bool{}
	for _, cluster := range topology.ClusterNames() {
		for _, group := range topology.NodesOf(cluster) {
			zones := group.Zones
			if len(zones) == 0 {
				zones = []string{""}
			}
			for _, zone := range zones {
				node := clusters.NodeGroup{Labels: map[string]string{}, Taints: group.Taints, Capacity: group.Capacity}
				maps.Copy(node.Labels, group.Labels)
				delete(node.Labels, corev1.LabelHostname)
				if zone != "" {
					node.Labels[corev1.LabelTopologyZone] = zone
				}
				lost := t.zone != "" && node.Labels[corev1.LabelTopologyZone] == t.zone || t.member != "" && cluster == t.member
				if key := fmt.Sprint(cluster, node); !lost && !known[key] {
					known[key], pools = true, append(pools, pool{result.MoreNodes{Cluster: cluster, Pool: group.Name, Zone: zone}, node})
				}
			}
		}
	}
	return pools[:min(len(pools), mostPools)]
}
