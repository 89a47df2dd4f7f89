package harness

import (
	"context"

	"github.com/landfall/landfall/harness/result"
)

// observeFleet adds the members, and what became of each object of the control plane.
func (e *Environment) observeFleet(context.Context, *result.Observation) error { return nil }
