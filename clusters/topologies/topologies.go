// Package topologies has ready-made topologies for tests written in Go. Each call returns a fresh
// value, which the caller may change.
package topologies

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

// Flat is n nodes alike, worker-1 to worker-n.
func Flat(n int) clusters.Topology {
	return clusters.Topology{Nodes: []clusters.NodeGroup{{Name: "worker", Count: new(n)}}}
}

// ThreeZones is perZone nodes in each of zone-a, zone-b and zone-c of region-1. The nodes are
// named after their zone: zone-a-1, zone-a-2 and so on.
func ThreeZones(perZone int) clusters.Topology {
	var topology clusters.Topology
	for _, zone := range []string{"zone-a", "zone-b", "zone-c"} {
		labels := map[string]string{corev1.LabelTopologyRegion: "region-1", corev1.LabelTopologyZone: zone}
		topology.Nodes = append(topology.Nodes, clusters.NodeGroup{Name: zone, Count: new(perZone), Labels: labels})
	}
	return topology
}

// MixedPools is seven nodes in four pools, each with its name in the label pool.
//
//	general-1 to general-3   disk=hdd
//	storage-1, storage-2     disk=ssd, 64Gi of memory
//	gpu                      disk=ssd, two nvidia.com/gpu, tainted nvidia.com/gpu=present:NoSchedule
//	spot                     disk=hdd, tainted spot=true:PreferNoSchedule
func MixedPools() clusters.Topology {
	labels := func(pool, disk string) map[string]string { return map[string]string{"pool": pool, "disk": disk} }
	return clusters.Topology{Nodes: []clusters.NodeGroup{
		{Name: "general", Count: new(3), Labels: labels("general", "hdd")},
		{Name: "storage", Count: new(2), Labels: labels("storage", "ssd"), Capacity: map[string]string{"memory": "64Gi"}},
		{
			Name: "gpu", Labels: labels("gpu", "ssd"),
			Taints: []string{"nvidia.com/gpu=present:NoSchedule"}, Capacity: map[string]string{"nvidia.com/gpu": "2"},
		},
		{Name: "spot", Labels: labels("spot", "hdd"), Taints: []string{"spot=true:PreferNoSchedule"}},
	}}
}

// Fleet is a Karmada control plane with three members, each of the nodes of [Flat].
//
//	east    env=prod, region us, zone us-east
//	west    env=prod, region us, zone us-west
//	south   env=test, region eu, zone eu-south
func Fleet(nodesPerMember int) clusters.Topology {
	member := func(name, env, region string) clusters.Member {
		return clusters.Member{
			Name: name, Labels: map[string]string{"env": env},
			Region: region, Zones: []string{region + "-" + name}, Nodes: Flat(nodesPerMember).Nodes,
		}
	}
	return clusters.Topology{Members: []clusters.Member{
		member("east", "prod", "us"), member("west", "prod", "us"), member("south", "test", "eu"),
	}}
}
