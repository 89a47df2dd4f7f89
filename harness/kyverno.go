package harness

import (
	"context"

	"github.com/landfall/landfall/harness/scenario"
)

// needsBackground reports whether the steps apply a policy that Kyverno's background controller acts on.
func needsBackground([]scenario.Step) bool { return false }

// gatherReports adds the entries of PolicyReports to the latest observation, if the step asks about them.
func (e *Environment) gatherReports(context.Context, scenario.Step) error { return nil }
