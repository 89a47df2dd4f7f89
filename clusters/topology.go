// Package clusters turns a topology into running clusters. It holds the topology types and the
// interfaces that providers implement; the providers are in its subpackages.
package clusters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ControlPlane names the cluster that is not a member: the only one, or Karmada's own.
const ControlPlane = ""

// Topology describes one cluster, or a Karmada control plane and its members.
type Topology struct {
	// Nodes are the cluster's nodes. A topology with members has none of its own.
	Nodes []NodeGroup `json:"nodes,omitempty" doc:"The cluster's nodes. A topology with members has none."`
	// Kubernetes configures every cluster of the topology.
	Kubernetes Kubernetes `json:"kubernetes,omitzero" doc:"Settings for every cluster."`
	// Kyverno, when present, runs Kyverno against this cluster.
	Kyverno *Kyverno `json:"kyverno,omitempty" doc:"If present, Kyverno runs in this cluster."`
	// Karmada configures the control plane of a topology with members.
	Karmada Karmada `json:"karmada,omitzero" doc:"Settings for Karmada."`
	// Members, when present, make this a Karmada control plane.
	Members []Member `json:"members,omitempty" doc:"If present, this is a Karmada control plane."`
	// Assume says what the manifests may take for granted, in every cluster.
	Assume []Assumption `json:"assume,omitempty" doc:"What the manifests may take for granted of the rest of the cluster."`
}

// Kubernetes selects and configures the Kubernetes programs.
type Kubernetes struct {
	// Version is a release such as 1.36.8, a minor version, or a folder of binaries.
	Version string `json:"version,omitempty" doc:"A release, a minor version or a folder of binaries."`
	// FeatureGates are passed to the API server, the controller manager and the scheduler.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// RuntimeConfig turns API versions on or off, as the API server's --runtime-config does.
	RuntimeConfig map[string]bool `json:"runtimeConfig,omitempty" doc:"API versions to turn on or off."`
	// AdmissionPlugins turns the API server's plugins on or off, except in a Karmada control plane.
	AdmissionPlugins map[string]bool `json:"admissionPlugins,omitempty" doc:"Admission plugins to turn on or off."`
	// SchedulerConfig is a KubeSchedulerConfiguration.
	SchedulerConfig json.RawMessage `json:"schedulerConfig,omitempty" doc:"A KubeSchedulerConfiguration, or its file."`
}

// Kyverno selects and configures Kyverno.
type Kyverno struct {
	// Version is a release such as 1.19.1, a minor version, or a folder of binaries.
	Version string `json:"version,omitempty" doc:"A release, a minor version or a folder of binaries."`
	// Config overrides keys of Kyverno's ConfigMap, such as resourceFilters.
	Config map[string]string `json:"config,omitempty" doc:"Keys of Kyverno's ConfigMap."`
	// Flags go to each of Kyverno's controllers that has them. Their names have no dashes in front.
	Flags map[string]string `json:"flags,omitempty" doc:"Flags for Kyverno's controllers, such as enablePolicyException."`
}

// Karmada selects and configures Karmada.
type Karmada struct {
	// Version is a release such as 1.19.2, a minor version, or a folder of binaries.
	Version string `json:"version,omitempty" doc:"A release, a minor version or a folder of binaries."`
	// FeatureGates are passed to Karmada's programs.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// Flags go to each of Karmada's programs that has them. Their names have no dashes in front.
	Flags map[string]string `json:"flags,omitempty" doc:"Flags for Karmada's programs."`
	// SchedulerEstimator runs an estimator for each member, which counts the room on each node.
	SchedulerEstimator bool `json:"schedulerEstimator,omitempty" doc:"Runs a scheduler estimator for each member."`
}

// Member is one cluster joined to Karmada.
type Member struct {
	Name     string            `json:"name"`
	Labels   map[string]string `json:"labels,omitempty"`
	Provider string            `json:"provider,omitempty"`
	Region   string            `json:"region,omitempty"`
	Zones    []string          `json:"zones,omitempty"`
	// Taints are written as kubectl takes them: key=value:Effect.
	Taints  []string    `json:"taints,omitempty" doc:"Each is key=value:Effect."`
	Nodes   []NodeGroup `json:"nodes,omitempty"`
	Kyverno *Kyverno    `json:"kyverno,omitempty" doc:"If present, Kyverno runs in this member."`
}

// NodeGroup describes one node, or several alike.
type NodeGroup struct {
	Name string `json:"name"`
	// Count makes the nodes NAME-1 to NAME-COUNT. Without it there is one node, called NAME.
	Count *int `json:"count,omitempty" doc:"Makes the nodes NAME-1 to NAME-COUNT."`
	// Zones repeats the group in each zone, with the zone's label and with NAME-ZONE for its name.
	Zones []string `json:"zones,omitempty" doc:"Makes count nodes in each zone, named NAME-ZONE-1 and so on."`
	// Labels are added to the hostname, os and arch labels.
	Labels map[string]string `json:"labels,omitempty" doc:"Added to the hostname, os and arch labels."`
	// Taints are written as kubectl takes them: key=value:Effect.
	Taints []string `json:"taints,omitempty" doc:"Each is key=value:Effect."`
	// Capacity overrides the default of 4 CPUs, 16Gi and 110 Pods. Any resource name works.
	Capacity map[string]string `json:"capacity,omitempty" doc:"Amounts of cpu, memory, pods or any other resource."`
}

// Node is one node of a group, parsed.
type Node struct {
	Name   string
	Labels map[string]string
	Taints []corev1.Taint
	// Capacity holds only what the topology states; see [DefaultCapacity].
	Capacity corev1.ResourceList
}

// DefaultCapacity is what a simulated node has of each resource that its topology leaves out.
func DefaultCapacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("4"),
		corev1.ResourceMemory:           resource.MustParse("16Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
	}
}

// NodesOf returns the node groups of the named cluster.
func (t Topology) NodesOf(cluster string) []NodeGroup {
	if member, ok := t.Member(cluster); ok {
		return member.Nodes
	}
	return t.Nodes
}

// KyvernoOf returns the Kyverno settings of the named cluster, or nil if it runs none.
func (t Topology) KyvernoOf(cluster string) *Kyverno {
	if member, ok := t.Member(cluster); ok {
		return member.Kyverno
	}
	return t.Kyverno
}

// Member finds a member by name.
func (t Topology) Member(name string) (Member, bool) {
	for _, member := range t.Members {
		if member.Name == name {
			return member, true
		}
	}
	return Member{}, false
}

// ClusterNames lists [ControlPlane] and then each member.
func (t Topology) ClusterNames() []string {
	names := []string{ControlPlane}
	for _, member := range t.Members {
		names = append(names, member.Name)
	}
	return names
}

// Size is the number of nodes in the group.
func (g NodeGroup) Size() int { return g.perZone() * max(len(g.Zones), 1) }

func (g NodeGroup) perZone() int {
	if g.Count == nil {
		return 1
	}
	return *g.Count
}

func (g NodeGroup) zoneOf(index int) string {
	if len(g.Zones) == 0 || g.perZone() < 1 {
		return ""
	}
	return g.Zones[index/g.perZone()]
}

func (g NodeGroup) nodeName(index int) string {
	name := g.Name
	if g.zoneOf(index) != "" {
		name += "-" + strings.ToLower(strings.ReplaceAll(g.zoneOf(index), "_", "-"))
	}
	if g.Count == nil || g.perZone() < 1 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, index%g.perZone()+1)
}

// ExpandNodes lists the nodes of the groups, in order.
func ExpandNodes(groups []NodeGroup) ([]Node, error) {
	var nodes []Node
	for _, group := range groups {
		taints, err := ParseTaints(group.Taints)
		if err != nil {
			return nil, fmt.Errorf("node %s: %w", group.Name, err)
		}
		capacity := corev1.ResourceList{}
		for name, amount := range group.Capacity {
			if capacity[corev1.ResourceName(name)], err = resource.ParseQuantity(amount); err != nil {
				return nil, fmt.Errorf("node %s: capacity %s: %w", group.Name, name, err)
			}
		}
		for i := range group.Size() {
			name := group.nodeName(i)
			labels := map[string]string{
				corev1.LabelHostname:   name,
				corev1.LabelOSStable:   "linux",
				corev1.LabelArchStable: "amd64",
			}
			// Real nodes still have these two under their old names as well.
			for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable} {
				labels["beta."+key] = cmp.Or(group.Labels[key], labels[key])
			}
			if group.zoneOf(i) != "" {
				labels[corev1.LabelTopologyZone] = group.zoneOf(i)
			}
			maps.Copy(labels, group.Labels)
			nodes = append(nodes, Node{Name: name, Labels: labels, Taints: taints, Capacity: capacity})
		}
	}
	return nodes, nil
}
