package engine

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

// diagnose names the component behind a failure, and keeps Secrets out of what it says.
func (e *Engine) diagnose(err error) error {
	_, input := errors.AsType[*InputError](err)
	_, evidence := errors.AsType[*judge.MissingEvidenceError](err)
	if err == nil || input || evidence {
		return err
	}
	err = e.fleet.Diagnose(err)
	if broken, ok := errors.AsType[*clusters.ComponentError](err); ok {
		clean := clusters.ComponentError{Component: broken.Component, Problem: broken.Problem, Log: e.secrets.Lines(broken.Log)}
		e.secrets.Text(&clean.Problem)
		return &clean
	}
	text := err.Error()
	if e.secrets.Text(&text); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// ExportLogs saves a provider's logs, unless the scenario was skipped or its input was at fault.
func (e *Engine) ExportLogs(ctx context.Context, problem error, source result.Position) []result.Note {
	exporter, ok := e.fleet.(clusters.LogExporter)
	if problem != nil {
		status, _ := Classify(problem)
		ok = ok && status == result.Errored
	}
	if !ok {
		return nil
	}
	folder, err := exporter.ExportLogs(ctx)
	if err != nil {
		return []result.Note{{Message: "the nodes' logs could not be saved: " + err.Error(), Source: source}}
	}
	return []result.Note{{Message: "the nodes' logs are in " + folder, Source: source}}
}
