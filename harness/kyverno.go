package harness

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// needsBackground reports whether the steps apply a policy that Kyverno's background controller acts on.
func needsBackground(steps []scenario.Step) bool {
	return slices.ContainsFunc(steps, func(step scenario.Step) bool {
		apply, _ := step.Action.(scenario.Apply)
		return slices.ContainsFunc(apply.Objects, func(object scenario.Object) bool { return kyvernoapi.ActsInBackground(object.Unstructured) })
	})
}

// gatherReports adds the entries of PolicyReports to the latest observation, if the step asks about them.
func (e *Environment) gatherReports(ctx context.Context, step scenario.Step) error {
	if !judge.Needs(step).Reports {
		return nil
	}
	for _, m := range e.members {
		reports, err := admission.Reports(m, func(kind schema.GroupVersionKind) (schema.GroupResource, error) {
			served, err := m.client.KindFor(ctx, kind)
			if _, gone := errors.AsType[*api.UnknownKindError](err); gone {
				return schema.GroupResource{}, nil
			}
			return served.GroupResource(), err
		})
		if err != nil {
			return err
		}
		e.last.observation.Cluster(m.Name()).Reports = reports
	}
	return nil
}
