package topologies_test

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
)

func TestTopologiesAreValidAndHaveTheDocumentedNodes(t *testing.T) {
	for want, topology := range map[string]clusters.Topology{
		"/worker-1 /worker-2":           topologies.Flat(2),
		"/zone-a-1 /zone-b-1 /zone-c-1": topologies.ThreeZones(1),
		"/general-1 /general-2 /general-3 /storage-1 /storage-2 /gpu /spot": topologies.MixedPools(),
		"east/worker-1 west/worker-1 south/worker-1":                        topologies.Fleet(1),
	} {
		if errs := topology.Validate(); len(errs) > 0 {
			t.Errorf("%s: %v", want, errs)
		}
		var names []string
		for _, cluster := range topology.ClusterNames() {
			nodes, err := clusters.ExpandNodes(topology.NodesOf(cluster))
			if err != nil {
				t.Fatal(err)
			}
			for _, node := range nodes {
				names = append(names, cluster+"/"+node.Name)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
