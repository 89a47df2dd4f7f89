package harness

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/federation"
)

// observeFleet adds the members, and what became of each object of the control plane.
func (e *Environment) observeFleet(ctx context.Context, observation *result.Observation) error {
	hub := e.last.states[0].Federation
	if hub == nil {
		return nil
	}
	federation.Annotate(observation, hub)
	wanted := maps.Clone(e.sent[clusters.ControlPlane])
	// Karmada's own objects never leave the control plane.
	maps.DeleteFunc(wanted, func(id result.ObjectID, _ bool) bool { return strings.HasSuffix(id.Group, "karmada.io") })
	for _, template := range hub.Templates {
		if template.Scheduled != nil || template.Policy != (clusters.Ref{}) {
			wanted[federation.ID(template.Ref)] = true
		}
	}
	return e.addPropagations(ctx, wanted)
}

// gatherPropagations adds the objects that only an expectation names.
func (e *Environment) gatherPropagations(ctx context.Context, step scenario.Step) error {
	if e.last.states[0].Federation == nil {
		return nil
	}
	wanted := map[result.ObjectID]bool{}
	for _, expectation := range step.Expect {
		if propagation, ok := expectation.(*scenario.ExpectPropagation); ok {
			_, target, err := e.resolve(ctx, clusters.ControlPlane, propagation.Ref, step.Namespace)
			if err != nil {
				return err
			}
			// An object that never existed has no entry, which is how a misspelt name fails.
			if e.existed(clusters.ControlPlane, target.ID) {
				wanted[target.ID] = true
			}
		}
	}
	return e.addPropagations(ctx, wanted)
}

func (e *Environment) addPropagations(ctx context.Context, wanted map[result.ObjectID]bool) error {
	hub, observation := e.last.states[0].Federation, &e.last.observation
	for _, known := range observation.Propagations {
		delete(wanted, known.Object)
	}
	templates := map[result.ObjectID]clusters.Template{}
	for _, template := range hub.Templates {
		templates[federation.ID(template.Ref)] = template
	}
	holdings := map[result.ObjectID][]federation.Holding{}
	read := map[schema.GroupKind]bool{}
	for id := range wanted {
		kind := schema.GroupKind{Group: id.Group, Kind: id.Kind}
		if !read[kind] {
			if err := e.readHoldings(ctx, kind, holdings); err != nil {
				return err
			}
			read[kind] = true
		}
		observation.Propagations = append(observation.Propagations, federation.Propagation(id, templates[id], hub, holdings[id]))
	}
	slices.SortFunc(observation.Propagations, func(a, b result.Propagation) int {
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group, b.Object.Group))
	})
	return nil
}

// readHoldings adds every object of a kind in every member.
func (e *Environment) readHoldings(ctx context.Context, kind schema.GroupKind, holdings map[result.ObjectID][]federation.Holding) error {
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
	for _, m := range e.members[1:] {
		for _, object := range m.Objects(served.GroupResource()) {
			id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
			holdings[id] = append(holdings[id], federation.Holding{Member: m.Name(), Object: object, Direct: e.sent[m.Name()][id]})
		}
	}
	return nil
}
