package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/harness/result"
)

// compare prints what was skipped, what differs, the counts and the times. A scenario with no verdict
// proves nothing, so it counts as a difference, and so does a run in which nothing was compared.
func compare(w io.Writer, embedded, kind *result.Run) error {
	sameName := func(a, b result.Scenario) bool { return a.Name == b.Name }
	if !slices.EqualFunc(embedded.Scenarios, kind.Scenarios, sameName) {
		return errors.New("the two runs have different scenarios")
	}
	var same, skipped, different int
	for i, simulated := range embedded.Scenarios {
		switch actual := kind.Scenarios[i]; {
		case actual.Status == result.Skipped && actual.Problem != nil && decided(simulated):
			skipped++
			_, _ = fmt.Fprintf(w, "skipped on kind: %s: %s\n", actual.Name, actual.Problem.Message)
		case decided(simulated) && verdict(simulated) == verdict(actual):
			same++
		default:
			different++
			_, _ = fmt.Fprintf(w, "DIFFERENT: %s\n  embedded: %s\n  kind:     %s\n", actual.Name, verdict(simulated), verdict(actual))
		}
	}
	const precision = 100 * time.Millisecond
	_, _ = fmt.Fprintf(w, "%d scenarios: %d the same, %d different, %d skipped on kind\nembedded took %s, kind %s\n",
		len(embedded.Scenarios), same, different, skipped, embedded.Duration.Round(precision), kind.Duration.Round(precision))
	switch {
	case different > 0:
		return errors.New("the providers do not agree")
	case same == 0:
		return errors.New("no scenario ran on both providers")
	}
	return nil
}

func decided(s result.Scenario) bool { return s.Status == result.Passed || s.Status == result.Failed }

// verdict is a scenario's status and each field that did not hold. What was found in their place is
// left out, as it names Pods.
func verdict(s result.Scenario) string {
	parts := []string{string(s.Status)}
	for i, step := range s.Steps {
		for _, check := range step.Checks {
			for _, mismatch := range check.Mismatches {
				parts = append(parts, fmt.Sprintf("step %d, %s, %s", i+1, check.Subject, mismatch.Field))
			}
		}
	}
	if s.Problem != nil {
		parts = append(parts, s.Problem.Message)
	}
	return strings.Join(parts, "; ")
}
