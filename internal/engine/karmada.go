package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/federation"
)

// propagations says what became of each object of the control plane.
func (e *Engine) propagations(ctx context.Context, step scenario.Step, hub *clusters.Federation) ([]result.Propagation, error) {
	wanted := maps.Clone(e.sent[clusters.ControlPlane])
	// Karmada's own objects never leave the control plane.
	maps.DeleteFunc(wanted, func(id result.ObjectID, _ bool) bool { return strings.HasSuffix(id.Group, "karmada.io") })
	templates := map[result.ObjectID]clusters.Template{}
	for _, template := range hub.Templates {
		templates[federation.ID(template.Ref)] = template
		if template.Scheduled != nil || template.Policy != (clusters.Ref{}) {
			wanted[federation.ID(template.Ref)] = true
		}
	}
	for _, expectation := range step.Expect {
		if propagation, ok := expectation.(*scenario.ExpectPropagation); ok {
			m, target, err := e.resolve(ctx, clusters.ControlPlane, propagation.Ref, step.Namespace)
			if err != nil {
				return nil, err
			}
			// An object that never existed has no entry, which is how a misspelt name fails.
			if e.existed(m, target) {
				wanted[target.ID] = true
			}
		}
	}
	var propagations []result.Propagation
	holdings, read := map[result.ObjectID][]federation.Holding{}, map[schema.GroupKind]bool{}
	for id := range wanted {
		kind := schema.GroupKind{Group: id.Group, Kind: id.Kind}
		if !read[kind] {
			if err := e.readHoldings(ctx, kind, holdings); err != nil {
				return nil, err
			}
			read[kind] = true
		}
		propagations = append(propagations, federation.Propagation(id, templates[id], hub, holdings[id]))
	}
	slices.SortFunc(propagations, func(a, b result.Propagation) int {
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group, b.Object.Group))
	})
	return propagations, nil
}

// readHoldings adds every object of a kind in every member.
func (e *Engine) readHoldings(ctx context.Context, kind schema.GroupKind, holdings map[result.ObjectID][]federation.Holding) error {
	served, known := e.members[0].client.Known(kind)
	if !known {
		var err error
		served, err = e.members[0].client.KindSpelt(ctx, kind.Kind+"."+kind.Group)
		if _, unserved := errors.AsType[*api.UnknownKindError](err); unserved {
			return nil
		} else if err != nil {
			return err
		}
	}
	originals := map[[2]string]metav1.Object{}
	for _, object := range e.members[0].Objects(served.GroupResource()) {
		originals[[2]string{object.GetNamespace(), object.GetName()}] = object
	}
	for _, m := range e.members[1:] {
		for _, object := range m.Objects(served.GroupResource()) {
			id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
			holdings[id] = append(holdings[id], federation.Holding{
				Member: m.Name(), Object: object, Original: originals[[2]string{id.Namespace, id.Name}], Direct: e.sent[m.Name()][id],
			})
		}
	}
	return nil
}
