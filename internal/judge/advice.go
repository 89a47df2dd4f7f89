package judge

import (
	"fmt"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/assume"
)

// advise adds to each mismatch the assumption that would mend it.
func advise(in Input, check result.Check) {
	for i, mismatch := range check.Mismatches {
		check.Mismatches[i].Why = sentences(mismatch.Why, assume.Advice(mismatch.Actual+" "+mismatch.Why, in.Assume))
	}
}

// byCause keeps one of the refusals that a missing namespace or kind has caused, and counts the others.
func byCause(in Input, refusals []result.Check) []result.Check {
	counts := map[string]int{}
	var kept []result.Check
	for _, check := range refusals {
		cause := check.Mismatches[0].Why
		counts[cause]++
		if counts[cause] == 1 || assume.Advice(cause, nil) == "" {
			kept = append(kept, check)
		}
	}
	for _, check := range kept {
		mismatch := &check.Mismatches[0]
		if counts[mismatch.Why] > 1 && assume.Advice(mismatch.Why, nil) != "" {
			mismatch.Actual += fmt.Sprintf(", as are %d more for the same reason", counts[mismatch.Why]-1)
		}
		advise(in, check)
	}
	return kept
}
