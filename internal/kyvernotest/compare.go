package kyvernotest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// compare adds to a check whose result held the verdict on its patched and generated objects.
func (r *run) compare(ctx context.Context, e expectation, o *outcome, check result.Check) (result.Check, error) {
	against := func(field string, expected []scenario.Object, id result.ObjectID, actual *unstructured.Unstructured, original *scenario.Object) error {
		i := slices.IndexFunc(expected, func(object scenario.Object) bool { return written(object) == id })
		if i < 0 {
			if e.want == passed {
				check.Mismatches = append(check.Mismatches, absent(field, expected, id))
			}
			return nil
		}
		if actual == nil {
			check.Skipped = fmt.Sprintf("the cluster does not show %s as the policy left it", id)
			return nil
		}
		mismatches, err := r.differences(ctx, expected[i], actual, original, o.last.Warnings)
		for _, mismatch := range mismatches {
			mismatch.Field, mismatch.Source = strings.TrimSpace(field+" "+mismatch.Field), expected[i].Source
			check.Mismatches = append(check.Mismatches, mismatch)
		}
		return err
	}
	if e.patched != nil {
		if err := against("patchedResources", e.patched, written(e.resource), o.object, &e.resource); err != nil {
			return check, err
		}
	}
	var made []scenario.Object
	if e.generated != nil {
		for _, reported := range decisive(e, o) {
			made = append(made, reported.generated()...)
		}
	}
	if e.generated != nil && len(made) == 0 && e.want == passed {
		check.Mismatches = append(check.Mismatches, result.Mismatch{Field: "generatedResource", Expected: namesOf(e.generated), Actual: "nothing generated"})
	}
	for _, object := range made {
		if err := against("generatedResource", e.generated, written(object), o.generated[written(object)], nil); err != nil {
			return check, err
		}
	}
	if check.Failed() {
		check.Skipped = ""
	}
	return check, nil
}

func absent(field string, expected []scenario.Object, id result.ObjectID) result.Mismatch {
	return result.Mismatch{
		Field: field, Expected: namesOf(expected), Actual: id.String(), Why: "the file has no object of that name, and Kyverno's CLI then compares nothing",
	}
}

func namesOf(objects []scenario.Object) string {
	if len(objects) == 0 {
		return "nothing"
	}
	var names []string
	for _, object := range objects {
		names = append(names, written(object).String())
	}
	return listed(names)
}

// withDefaults has the API server, with no policy in force, fill in an object.
func (r *run) withDefaults(ctx context.Context, object scenario.Object) (answer, error) {
	if known, ok := r.defaulted[object]; ok {
		return known, nil
	}
	if err := r.uninstall(ctx); err != nil {
		return answer{}, err
	}
	plain, err := send(ctx, r.admin, object, defaults)
	r.defaulted[object] = plain
	return plain, err
}

// differences compares what the cluster made with the file's object as the cluster would store it.
// The original is nil for a generated object, and warnings are what sending it drew.
func (r *run) differences(ctx context.Context, expected scenario.Object, actual *unstructured.Unstructured, original *scenario.Object, warnings []string) ([]result.Mismatch, error) {
	stored, err := r.withDefaults(ctx, expected)
	if err != nil || stored.object == nil {
		return []result.Mismatch{{Expected: written(expected).String(), Actual: "an invalid object", Why: stored.Message}}, err
	}
	var mismatches []result.Mismatch
	for _, warning := range stored.Warnings {
		if name, unknown := strings.CutPrefix(warning, "unknown field "); unknown && !slices.Contains(warnings, warning) {
			mismatches = append(mismatches, result.Mismatch{Field: strings.Trim(name, `"`), Expected: "a value", Actual: unset, Why: "the API server drops it as an unknown field"})
		}
	}
	want, have := authored(stored.object, original == nil), authored(actual, original == nil)
	var early fields
	if original != nil && !maps.Equal(want, have) {
		plain, err := r.withDefaults(ctx, *original)
		if err != nil {
			return nil, err
		}
		if plain.object != nil {
			early = authored(plain.object, false)
		}
		for field := range authored(original.Unstructured, false) {
			delete(early, field)
		}
	}
	return append(mismatches, contrast(want, have, authored(expected.Unstructured, original == nil), early, expected.GetKind() == "Secret")...), nil
}

const unset = "not set"

// contrast lists the fields that differ. stated is what the file says itself. early is the defaults
// that the resource got before it was mutated, which stand where the file says nothing.
func contrast(want, have, stated, early fields, secret bool) (mismatches []result.Mismatch) {
	const shown = 10
	all := maps.Clone(want)
	maps.Copy(all, have)
	for _, field := range slices.Sorted(maps.Keys(all)) {
		defaulted := early[field] != "" && early[field] == have[field]
		if want[field] == have[field] || defaulted && stated[field] == "" {
			continue
		}
		show := func(value string) string {
			if value == "" {
				return unset
			} else if secret && !strings.HasPrefix(field.String(), "metadata.") {
				return "(hidden)"
			}
			return value
		}
		mismatch := result.Mismatch{Field: field.String(), Expected: show(want[field]), Actual: show(have[field])}
		if defaulted {
			mismatch.Why = "the API server filled it in before the policy ran"
		}
		mismatches = append(mismatches, mismatch)
	}
	return mismatches[:min(len(mismatches), shown)]
}
