package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Contradicted reports whether a failure is one that NotTo may pass on: the step had no refusal of
// its own, and a field that the test wrote is false whatever the spelling.
func Contradicted(step result.Step, expectations []scenario.Expectation) bool {
	if len(step.Checks) != len(expectations) {
		return false
	}
	found := false
	for i, check := range step.Checks {
		plain := slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool {
			return isPlain(m, expectations[i])
		})
		// A Pod that is stranded or refused changes the counts for a reason that nobody asked about.
		clouded := slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool {
			return m.Tie || m.Field == "pods" || m.Field == "refused"
		})
		if clouded || check.Skipped != "" || check.Failed() && !plain {
			return false
		}
		found = found || plain
	}
	return found
}

// isPlain leaves out where Pods are: one Pod in the wrong place says nothing of the others.
func isPlain(m result.Mismatch, expectation scenario.Expectation) bool {
	switch e := expectation.(type) {
	case *scenario.ExpectPods:
		written := map[string]bool{
			"running": e.Running != nil, "pending": e.Pending != nil, "cannotStart": e.CannotStart != nil, "evicted": e.Evicted != nil,
		}
		return written[m.Field]
	case *scenario.ExpectAdmission:
		return m.Field == "verdict" && m.Actual != string(result.Invalid)
	case *scenario.ExpectPropagation:
		return slices.Contains([]string{"clusters", "notClusters", "replicas"}, m.Field)
	case *scenario.ExpectObject:
		return m.Field == "absent"
	case *scenario.ExpectDrain:
		return m.Field == "blocked"
	}
	return false
}
