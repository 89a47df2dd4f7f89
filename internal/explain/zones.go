package explain

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/explore"
)

// location is a node's zone, and the zones of all nodes that could have taken its place. Of nodes
// that the manifests do not tell apart, only one is tried.
type location struct {
	zone  string
	alike []string
}

func locate(symmetry *explore.Symmetry, cluster *result.Cluster) map[string]location {
	classes, zones := map[string]uint64{}, map[uint64][]string{}
	for _, node := range cluster.Nodes {
		// The API server wrote the taints and the quantities.
		taints, _ := clusters.ParseTaints(node.Taints)
		restored := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels},
			Spec:       corev1.NodeSpec{Taints: taints, Unschedulable: node.Cordoned}, Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{}},
		}
		for name, amount := range node.Allocatable {
			restored.Status.Allocatable[corev1.ResourceName(name)], _ = resource.ParseQuantity(amount)
		}
		class := symmetry.Class(clusters.LayoutNode{Cluster: cluster.Name, Node: restored})
		classes[node.Name], zones[class] = class, sorted(append(zones[class], node.Labels[corev1.LabelTopologyZone]))
	}
	locations := map[string]location{}
	for _, node := range cluster.Nodes {
		if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
			locations[node.Name] = location{zone, zones[classes[node.Name]]}
		}
	}
	return locations
}
