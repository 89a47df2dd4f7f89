package kyvernotest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
)

// refusedError says that the cluster does not take an object that every result depends on.
type refusedError struct{ answer }

func (e *refusedError) Error() string { return fmt.Sprintf("%s is refused: %s", e.Object, e.Message) }

// prepare gives the cluster, before any policy, all that the resources and policies take for granted.
func (r *run) prepare(ctx context.Context) error {
	given := slices.Concat(r.given, r.targets, r.user.bindings(), []scenario.Object{permission()})
	definitions := only(given, isDefinition)
	if err := r.provide(ctx, definitions, put); err != nil {
		return err
	}
	if err := r.define(ctx); err != nil {
		return err
	}
	needs, err := r.needs(ctx, slices.Concat(r.Fixtures(), r.user.bindings()))
	if err != nil {
		return err
	}
	// A Namespace that sets off a rule has yet to be created.
	for _, trigger := range only(r.resources, isNamespace) {
		if r.stores && !slices.ContainsFunc(given, func(object scenario.Object) bool { return object.GetNamespace() == trigger.GetName() }) {
			needs = slices.DeleteFunc(needs, func(need scenario.Object) bool {
				return need.GetNamespace() == trigger.GetName() || isNamespace(need) && need.GetName() == trigger.GetName()
			})
		}
	}
	rest := func(object scenario.Object) bool { return !isNamespace(object) && !isDefinition(object) }
	isGiven := map[result.ObjectID]bool{}
	for _, object := range given {
		isGiven[written(object)] = true
	}
	for _, stage := range []func(scenario.Object) bool{isNamespace, rest} {
		for _, need := range only(needs, stage) {
			if isGiven[written(need)] {
				continue
			}
			// If it is refused, so is the resource that needs it, with a message that says why.
			if _, err := send(ctx, r.admin, need, add); err != nil {
				return err
			}
		}
		if err := r.provide(ctx, only(given, stage), put); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) provide(ctx context.Context, objects []scenario.Object, how verb) error {
	for _, object := range objects {
		answer, err := send(ctx, r.admin, object, how)
		if err != nil {
			return err
		}
		if r.note(answer); !answer.admitted() {
			return &refusedError{answer}
		}
	}
	return r.cluster.Enforce(ctx)
}

// define adds a stand-in for each kind that is served in no version.
func (r *run) define(ctx context.Context) error {
	var definitions []scenario.Object
	for kind, versions := range r.customKinds() {
		known, err := r.admin.KindFor(ctx, kind.WithVersion(versions.UnsortedList()[0]))
		if _, unserved := errors.AsType[*api.UnknownKindError](err); err != nil && !unserved {
			return err
		}
		if known.Resource == "" {
			definitions = append(definitions, r.definition(kind, versions))
		}
	}
	for _, definition := range definitions {
		if _, err := send(ctx, r.admin, definition, add); err != nil {
			return err
		}
	}
	return r.cluster.Enforce(ctx)
}

func (r *run) needs(ctx context.Context, objects []scenario.Object) (needs []scenario.Object, err error) {
	// Every cluster has these.
	seen := map[result.ObjectID]bool{idOf("", "Namespace", "", "default"): true, idOf("", "ServiceAccount", "", "default"): true}
	for _, object := range objects {
		kind, err := r.admin.KindFor(ctx, object.GroupVersionKind())
		if _, unserved := errors.AsType[*api.UnknownKindError](err); err != nil && !unserved {
			return nil, err
		}
		for _, need := range needsOf(object, api.TargetOf(kind, object.GetNamespace(), "").ID.Namespace) {
			if id := written(need); !seen[id] {
				seen[id], needs = true, append(needs, need)
			}
		}
	}
	return needs, nil
}

func only[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
