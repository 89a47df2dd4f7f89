package harness

import (
	"context"
	"errors"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/judge"
)

// InputError is a mistake in a step that only the running clusters could reveal.
type InputError = judge.BadInputError

// Classify says what an error from this package means for a scenario.
func Classify(err error) (result.Status, *result.Problem) {
	problem := &result.Problem{Message: err.Error()}
	if input, ok := errors.AsType[*InputError](err); ok {
		return result.BadInput, &result.Problem{Message: input.Message, Source: input.Source}
	}
	if spec, ok := errors.AsType[*clusters.SpecError](err); ok {
		return result.BadInput, &result.Problem{Message: spec.Message}
	}
	if errors.Is(err, components.ErrBadVersion) {
		return result.BadInput, problem
	}
	if _, ok := errors.AsType[*clusters.UnsupportedError](err); ok {
		return result.Skipped, problem
	}
	if missing, ok := errors.AsType[*judge.MissingEvidenceError](err); ok {
		problem.Message, problem.Source = missing.Message, missing.Source
	}
	if broken, ok := errors.AsType[*clusters.ComponentError](err); ok {
		problem.Component, problem.Log = broken.Component, broken.Log
	}
	if errors.Is(err, context.Canceled) {
		problem.Message = "interrupted"
	}
	return result.Errored, problem
}
