package explain

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// poolTotals adds up the nodes of each entry of the topology.
func poolTotals(topology clusters.Topology, o *result.Observation) ([]result.PoolTotal, error) {
	groups := map[string][]clusters.NodeGroup{clusters.ControlPlane: topology.Nodes}
	for _, member := range topology.Members {
		groups[member.Name] = member.Nodes
	}
	var pools []result.PoolTotal
	for _, cluster := range workload.Clusters(o) {
		byName := map[string]result.Node{}
		for _, node := range cluster.Nodes {
			byName[node.Name] = node
		}
		for _, group := range groups[cluster.Name] {
			nodes, err := clusters.ExpandNodes([]clusters.NodeGroup{group})
			if err != nil {
				return nil, err
			}
			allocatable, requested := amounts{}, amounts{}
			for _, node := range nodes {
				allocatable.add(byName[node.Name].Allocatable)
				requested.add(byName[node.Name].Requested)
			}
			pool := result.PoolTotal{Cluster: cluster.Name, Name: group.Name, Nodes: len(nodes), Resources: []result.ResourceTotal{}}
			for _, name := range slices.Sorted(maps.Keys(allocatable)) {
				// Every node has some, and few Pods ask for it.
				if name != "ephemeral-storage" && allocatable[name] > 0 || requested[name] > 0 {
					total := result.ResourceTotal{Name: name, Requested: amount(name, requested[name])}
					total.Free = amount(name, allocatable[name]-requested[name])
					pool.Resources = append(pool.Resources, total)
				}
			}
			pools = append(pools, pool)
		}
	}
	return pools, nil
}

type amounts map[string]float64

func (a amounts) add(quantities map[string]string) {
	for name, text := range quantities {
		quantity, _ := resource.ParseQuantity(text) // The API server wrote it.
		a[name] += quantity.AsApproximateFloat64()
	}
}

// amount writes 1.5 and 15.9Gi, where a quantity would have 1500m and 16256Mi.
func amount(name string, value float64) string {
	rounded := func(value, places float64) string {
		return strconv.FormatFloat(math.Round(value*math.Pow(10, places))/math.Pow(10, places), 'f', -1, 64)
	}
	if name == "cpu" || name == "pods" || math.Abs(value) < 1<<20 {
		return rounded(value, 3)
	}
	if math.Abs(value) < 1<<30 {
		return rounded(value/(1<<20), 1) + "Mi"
	}
	return rounded(value/(1<<30), 1) + "Gi"
}
