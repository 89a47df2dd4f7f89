package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// needsBackground reports whether the steps apply a policy that Kyverno's background controller acts on.
func needsBackground(steps []scenario.Step) bool {
	return slices.ContainsFunc(steps, func(step scenario.Step) bool {
		apply, _ := step.Action.(scenario.Apply)
		return slices.ContainsFunc(apply.Objects, func(object scenario.Object) bool {
			// A chart may render its policies only once it sees Kyverno's APIs.
			return kyvernoapi.ActsInBackground(object.Unstructured) || object.Chart != nil && object.Chart.NamesKyverno
		})
	})
}

// policyReports reads the entries of a cluster's PolicyReports.
func policyReports(ctx context.Context, m member) ([]result.PolicyResult, error) {
	return admission.Reports(m, func(kind schema.GroupVersionKind) (schema.GroupResource, error) {
		served, err := m.client.KindFor(ctx, kind)
		if _, gone := errors.AsType[*api.UnknownKindError](err); gone {
			return schema.GroupResource{}, nil
		}
		return served.GroupResource(), err
	})
}

// cleanupKind matches every way to name the policies that Kyverno's cleanup controller validates.
var cleanupKind = regexp.MustCompile(`(?i)^((cluster)?cleanup|(namespaced)?deleting)polic(y|ies)\b|^(c?cleanpol|n?dpol)$`)

// unanswerable refuses a verdict that only the cleanup controller could give.
func unanswerable(step scenario.Step) error {
	for _, expectation := range step.Expect {
		if asked, ok := expectation.(*scenario.ExpectAdmission); ok && cleanupKind.MatchString(asked.Ref.Kind) {
			return fmt.Errorf("no verdict on %s: Kyverno's cleanup controller, which validates it, does not run", asked.Ref)
		}
	}
	return nil
}
