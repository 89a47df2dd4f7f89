package engine

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/assume"
	"github.com/landfall/landfall/internal/manifest"
)

// applier sends the objects of one apply, each after what it takes for granted.
type applier struct {
	*actor
	// ahead has the Namespaces and CRDs that are yet to be sent, and early those sent before their turn.
	ahead map[result.ObjectID]scenario.Object
	early map[*unstructured.Unstructured]bool
}

func (a *actor) applyAll(ctx context.Context, objects []scenario.Object) error {
	p := applier{actor: a, ahead: map[result.ObjectID]scenario.Object{}, early: map[*unstructured.Unstructured]bool{}}
	a.engine.assumed.define(a.member.Name(), a.step.Namespace, objects)
	for len(objects) > 0 {
		chart := objects[0].Chart
		end := slices.IndexFunc(objects, func(object scenario.Object) bool { return object.Chart != chart })
		if end < 0 {
			end = len(objects)
		}
		p.expect(slices.DeleteFunc(slices.Clone(objects), func(object scenario.Object) bool { return object.Chart != nil }))
		var err error
		if chart != nil {
			err = p.install(ctx, chart, objects[:end])
		} else {
			err = p.sendManifests(ctx, objects[:end])
		}
		if err != nil {
			return err
		}
		objects = objects[end:]
	}
	return nil
}

// sendManifests keeps the order of the files, even for the hooks in the output of helm template.
func (p applier) sendManifests(ctx context.Context, objects []scenario.Object) error {
	err := inOrder(ctx, objects, func(ctx context.Context, object scenario.Object) error {
		err := p.send(ctx, object)
		if err != nil || !hasPodsToFinish(object) {
			return err
		}
		_, err = p.finish(ctx, object)
		return err
	})
	if err != nil {
		return err
	}
	return p.tidy(ctx, slices.DeleteFunc(slices.Clone(objects), func(object scenario.Object) bool { return !manifest.Object(object).IsHook() }))
}

// expect notes the objects that others may need before their turn.
func (p applier) expect(objects []scenario.Object) {
	for _, object := range objects {
		if object.GetKind() == "Namespace" || object.GetKind() == definitionKind {
			p.ahead[assume.Defines(object.Unstructured, "")[0]] = object
		}
	}
}

func (p applier) send(ctx context.Context, object scenario.Object) error {
	if p.early[object.Unstructured] {
		delete(p.early, object.Unstructured)
		return nil
	}
	delete(p.ahead, assume.Defines(object.Unstructured, "")[0])
	if len(p.engine.topology.Assume) > 0 {
		err := p.provideFor(ctx, object)
		if err != nil {
			return err
		}
	}
	var inert assume.Inert
	var changed bool
	_, calls := scenario.Outside(object.Unstructured)
	if calls && p.engine.topology.Assumes(clusters.AssumeWebhooks) {
		inert, changed = assume.WithoutCalls(object.Unstructured)
	}
	if changed {
		object.Unstructured = inert.Unstructured
	}
	p.engine.customKinds.note(object.Unstructured)
	err := p.apply(ctx, object, inert.DryRun)
	if err == nil && changed {
		p.engine.assumed.note(clusters.AssumeWebhooks, p.lastRequest().Object)
	}
	return err
}

func (a *actor) lastRequest() result.Request { return a.requests[len(a.requests)-1] }

// sendEarly sends a Namespace or a CRD that comes later in the step than an object that needs it.
// Where such things are assumed to exist, their order must not matter.
func (p applier) sendEarly(ctx context.Context, id result.ObjectID, assumption clusters.Assumption) error {
	object, later := p.ahead[id]
	if !later || p.early[object.Unstructured] {
		return nil
	}
	p.engine.assumed.note(assumption)
	err := p.send(ctx, object)
	p.early[object.Unstructured] = true
	return err
}

func (a *actor) namespaceOf(object scenario.Object) string {
	return cmp.Or(object.GetNamespace(), a.step.Namespace, "default")
}
