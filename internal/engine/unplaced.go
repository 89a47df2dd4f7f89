package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/assume"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/operators"
)

// customKinds has the kinds that a scenario has defined or assumed, by their resource.
type customKinds map[schema.GroupResource]operators.Kind

func (c customKinds) note(object *unstructured.Unstructured) {
	if object.GetKind() == definitionKind {
		kind := operators.KindOf(object)
		c[schema.GroupResource{Group: kind.Group, Resource: kind.Plural}] = kind
	}
}

// markUnplaced adds to a cluster's observation the Pods that are missing for want of a controller.
func (e *Engine) markUnplaced(m member, state clusters.State, cluster *result.Cluster) {
	for i, workload := range cluster.Workloads {
		cluster.Workloads[i].Refused = cmp.Or(workload.Refused, e.unscaled[located{m.Name(), workload.ID}])
	}
	if !e.isHub(m) {
		cluster.NotPlaced = operators.IdleWorkloads(state.Workloads)
	}
	for resource, kind := range e.customKinds {
		for _, object := range m.Objects(resource) {
			custom, _ := object.(*unstructured.Unstructured)
			delivered := e.isHub(m) && slices.ContainsFunc(e.members[1:], func(other member) bool {
				return other.Existed(resource, object.GetNamespace(), object.GetName())
			})
			if custom != nil && !delivered && kind.WouldMakePods(custom) {
				cluster.NotPlaced = append(cluster.NotPlaced, kind.NotPlaced(custom))
			}
		}
	}
	for id, release := range e.releases {
		if id.cluster == m.Name() {
			cluster.NotPlaced = append(cluster.NotPlaced, release.heldBack...)
		}
	}
	slices.SortFunc(cluster.NotPlaced, func(a, b result.NotPlaced) int {
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group, b.Object.Group))
	})
}

// schemaOf returns the OpenAPI schema of a custom resource, and nothing for any other.
func schemaOf(ctx context.Context, m member, kind api.Kind) (json.RawMessage, error) {
	if assume.IsBuiltIn(kind.Group) {
		return nil, nil
	}
	stored, err := m.client.Get(ctx, api.TargetOf(definitions, "", kind.GroupResource().String()))
	if stored == nil || err != nil {
		return nil, err
	}
	var definition struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema json.RawMessage }
			}
		}
	}
	err = json.Unmarshal(stored, &definition)
	for _, version := range definition.Spec.Versions {
		if version.Name == kind.Version {
			return version.Schema.OpenAPIV3Schema, nil
		}
	}
	return nil, err
}
