// Package explain makes a scenario of manifests that have none.
package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/scenariofile"
)

// Manifests are files, folders and kustomizations, and how to apply them.
type Manifests struct {
	Paths []string
	// TopologyFile is empty for one node in each of three zones.
	TopologyFile string
	// Namespace is for objects that name none.
	Namespace string
	Input     scenario.Options
}

// Plan is a scenario of one step that applies manifests and expects nothing.
type Plan struct {
	Scenario  *scenario.Scenario
	manifests Manifests
	// namespaces come before the manifests, which use them and do not make them. A real cluster would have them already.
	namespaces []scenario.Object
}

// NewPlan reads and checks the manifests.
func NewPlan(name string, m Manifests) (*Plan, error) {
	m.Input.AllowNoExpectation = true
	objects, notes, err := scenario.LoadObjects(m.Paths, m.Input)
	if err != nil {
		return nil, err
	}
	topology := defaultTopology(objects)
	if m.TopologyFile != "" {
		if topology, err = scenario.LoadTopology(m.TopologyFile); err != nil {
			return nil, err
		}
	}
	p := &Plan{manifests: m}
	for _, namespace := range missingNamespaces(objects, m.Namespace) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
		object.SetName(namespace)
		p.namespaces = append(p.namespaces, scenario.Object{Unstructured: object})
	}
	p.Scenario = &scenario.Scenario{
		Name: name, Source: result.Position{File: m.TopologyFile}, Topology: topology, Notes: notes,
		Steps: []scenario.Step{{Namespace: m.Namespace, Action: scenario.Apply{Objects: slices.Concat(p.namespaces, objects)}}},
	}
	return p, scenario.Validate(p.Scenario, m.Input)
}

// File is the plan as a scenario file in the given folder would have it.
func (p *Plan) File(folder string) (scenariofile.Scenario, error) {
	relative := func(path string) string {
		near, err := filepath.Rel(manifest.Absolute(folder), manifest.Absolute(path))
		if err != nil || path == "" {
			return path
		}
		return near
	}
	step := scenariofile.Step{Namespace: p.manifests.Namespace}
	for _, namespace := range p.namespaces {
		content, _ := namespace.MarshalJSON()
		step.Apply = append(step.Apply, scenariofile.Fixture{Inline: content})
	}
	for _, path := range p.manifests.Paths {
		if relative(path) == "." {
			return scenariofile.Scenario{}, fmt.Errorf("%s would hold the scenario among its manifests", path)
		}
		step.Apply = append(step.Apply, scenariofile.Fixture{Path: relative(path)})
	}
	return scenariofile.Scenario{
		Name: p.Scenario.Name, TopologyFile: relative(p.manifests.TopologyFile), Topology: p.Scenario.Topology, Steps: []scenariofile.Step{step},
	}, nil
}

func defaultTopology(objects []scenario.Object) clusters.Topology {
	var topology clusters.Topology
	for _, zone := range []string{"a", "b", "c"} {
		topology.Nodes = append(topology.Nodes, clusters.NodeGroup{Name: "node-" + zone, Labels: map[string]string{corev1.LabelTopologyZone: zone}})
	}
	if slices.ContainsFunc(objects, func(o scenario.Object) bool { return strings.HasSuffix(o.GroupVersionKind().Group, "kyverno.io") }) {
		topology.Kyverno = &clusters.Kyverno{}
	}
	return topology
}

func missingNamespaces(objects []scenario.Object, fallback string) (missing []string) {
	present := map[string]bool{"": true, "default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	for _, object := range objects {
		if object.GetKind() == "Namespace" {
			present[object.GetName()] = true
		}
	}
	for _, object := range objects {
		if namespace := cmp.Or(object.GetNamespace(), fallback); !present[namespace] {
			present[namespace], missing = true, append(missing, namespace)
		}
	}
	return missing
}
