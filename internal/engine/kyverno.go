package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	resources := map[schema.GroupKind]string{}
	entries, err := admission.Reports(m, func(kind schema.GroupVersionKind) (schema.GroupResource, error) {
		served, err := m.client.KindFor(ctx, kind)
		if _, gone := errors.AsType[*api.UnknownKindError](err); gone {
			return schema.GroupResource{}, nil
		}
		resources[kind.GroupKind()] = served.Resource
		return served.GroupResource(), err
	})
	// The reports controller drops what admission reported of an object that it may not read.
	readable := map[authorizationv1.ResourceAttributes]bool{}
	entries = slices.DeleteFunc(entries, func(entry result.PolicyResult) bool {
		id := entry.Object
		get := authorizationv1.ResourceAttributes{
			Verb: "get", Group: id.Group, Resource: resources[schema.GroupKind{Group: id.Group, Kind: id.Kind}], Namespace: id.Namespace,
		}
		if _, asked := readable[get]; !asked && err == nil {
			readable[get], err = reportsControllerMay(ctx, m, get)
		}
		return !readable[get]
	})
	return entries, err
}

func reportsControllerMay(ctx context.Context, m member, request authorizationv1.ResourceAttributes) (bool, error) {
	review, err := m.client.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:kyverno:kyverno-reports-controller",
			Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:kyverno", "system:authenticated"},
			ResourceAttributes: &request,
		},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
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
