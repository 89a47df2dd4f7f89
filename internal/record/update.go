package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/scenariofile"
)

// confirmations is how often a recording must pass if its run had ties. The evidence cannot show
// every way in which a tie decides how many Pods fit.
const confirmations = 5

// Updater records expectations from real runs.
type Updater struct {
	// Runner must have been made with [engine.Options.Thorough].
	Runner *run.Runner
	// Input is what the scenarios were read with.
	Input    scenario.Options
	Parallel int
	// Started, if set, hears of each run of a scenario, from any goroutine.
	Started func(name string)
}

// Draft is the text of a scenario file, with what has been recorded in it.
type Draft struct {
	Data    []byte
	Changes []result.Note
	// Outcomes are those of the scenarios as Data has them. A note says why one was left alone.
	Outcomes []result.Scenario
}

func (u *Updater) run(ctx context.Context, repeat int, scenarios ...*scenario.Scenario) (*result.Run, error) {
	return u.Runner.Run(ctx, scenarios, run.Options{Parallel: u.Parallel, Repeat: repeat, PastFailures: true, Started: u.Started})
}

// Update runs scenarios, and rewrites the files of those that have something to record. A scenario
// changes only if it then passes. The results are those of the files as they are left.
func (u *Updater) Update(ctx context.Context, scenarios []*scenario.Scenario) (*result.Run, []result.Note, error) {
	run, err := u.run(ctx, 1, scenarios...)
	if err != nil {
		return nil, nil, err
	}
	var changes []result.Note
	var problems []error
	// The scenarios of one file are next to each other.
	for from, to := 0, 0; from < len(scenarios) && ctx.Err() == nil; from = to {
		for to < len(scenarios) && scenarios[to].Source.File == scenarios[from].Source.File {
			to++
		}
		made, err := u.updateFile(ctx, scenarios[from:to], run.Scenarios[from:to])
		changes, problems = append(changes, made...), append(problems, err)
	}
	run.Duration, run.Interrupted = time.Since(run.Started), ctx.Err() != nil
	return run, changes, errors.Join(problems...)
}

var errEdited = errors.New("it changed during the run")

func (u *Updater) updateFile(ctx context.Context, scenarios []*scenario.Scenario, outcomes []result.Scenario) ([]result.Note, error) {
	path := scenarios[0].Source.File
	data, err := os.ReadFile(path)
	var draft Draft
	if err == nil {
		draft, err = u.draft(ctx, data, scenarios, outcomes)
	}
	if err == nil && len(draft.Changes) > 0 {
		err = replaceFile(path, data, draft.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s was not updated: %w", path, err)
	}
	copy(outcomes, draft.Outcomes)
	return draft.Changes, nil
}

func replaceFile(path string, old, data []byte) error {
	// A link stays a link.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, old) {
		return errors.Join(errEdited, err)
	}
	return renameio.WriteFile(target, data, 0o666, renameio.WithTempDir(filepath.Dir(target)))
}

// Record is [Updater.Update] for the text of a file that is yet to be written at path.
func (u *Updater) Record(ctx context.Context, path string, data []byte) (Draft, error) {
	scenarios, err := scenario.Parse(path, data, u.Input)
	if err != nil {
		return Draft{}, err
	}
	run, err := u.run(ctx, 1, scenarios...)
	if err != nil {
		return Draft{}, err
	}
	return u.draft(ctx, data, scenarios, run.Scenarios)
}

func (u *Updater) draft(ctx context.Context, data []byte, scenarios []*scenario.Scenario, outcomes []result.Scenario) (Draft, error) {
	draft := Draft{Data: data, Outcomes: slices.Clone(outcomes)}
	var revisions []scenariofile.Revision
	reasons := make([]error, len(scenarios))
	for i, s := range scenarios {
		revision, confirmed, err := u.revise(ctx, data, s, outcomes[i])
		if errors.Is(err, errEdited) {
			return draft, err
		}
		if reasons[i] = err; confirmed != nil {
			revisions, draft.Outcomes[i] = append(revisions, revision), *confirmed
			draft.Changes = append(draft.Changes, revision.Changes()...)
		}
	}
	var err error
	if len(revisions) > 0 {
		if draft.Data, err = scenariofile.Rewrite(data, revisions...); err != nil {
			return draft, err
		}
	}
	for i, s := range scenarios {
		outcome := &draft.Outcomes[i]
		// The lines of a failure have moved with the rest of the file.
		if len(revisions) > 0 && outcome.Status == result.Failed {
			if *outcome, err = u.runText(ctx, draft.Data, s, 1); err != nil {
				return draft, err
			}
		}
		if reasons[i] != nil {
			outcome.Notes = append(slices.Clone(outcome.Notes), result.Note{Source: outcome.Source, Message: "not updated: " + reasons[i].Error()})
		}
		if outcome.Status == result.Passed && !slices.ContainsFunc(outcome.Steps, func(step result.Step) bool { return len(step.Checks) > 0 }) {
			outcome.Status = result.BadInput
			outcome.Problem = &result.Problem{Source: outcome.Source, Message: "the scenario has no expectation, and none could be recorded"}
		}
	}
	return draft, nil
}

// revise returns a passing outcome if the scenario has changes, and they have stood up to a run of
// the very text that would be written.
func (u *Updater) revise(ctx context.Context, data []byte, s *scenario.Scenario, outcome result.Scenario) (scenariofile.Revision, *result.Scenario, error) {
	updated, err := Scenario(s, outcome)
	revision := scenariofile.Revision{Old: s, New: updated}
	if err != nil || len(revision.Changes()) == 0 {
		return revision, nil, err
	}
	if now, err := u.parse(data, s); err != nil || !reflect.DeepEqual(now, s) {
		return revision, nil, errEdited
	}
	text, err := scenariofile.Rewrite(data, revision)
	if err != nil {
		return revision, nil, err
	}
	repeat := 1
	if hasTies(outcome) {
		repeat = confirmations
	}
	confirmed, err := u.runText(ctx, text, s, repeat)
	switch {
	case err != nil:
		return revision, nil, err
	case confirmed.Problem != nil:
		return revision, nil, fmt.Errorf("the run that would confirm it has no verdict: %s", confirmed.Problem.Message)
	case confirmed.Status != result.Passed:
		return revision, nil, errors.New("another run ended differently, so the outcome hangs on a tie")
	}
	return revision, &confirmed, nil
}

// parse finds a scenario in another text of its file.
func (u *Updater) parse(data []byte, s *scenario.Scenario) (*scenario.Scenario, error) {
	all, err := scenario.Parse(s.Source.File, data, u.Input)
	if at := slices.IndexFunc(all, func(other *scenario.Scenario) bool { return other.Name == s.Name }); at >= 0 {
		return all[at], nil
	}
	return nil, errors.Join(errors.New("the new text does not hold the scenario"), err)
}

// runText returns the first outcome that is not a pass, if there is one.
func (u *Updater) runText(ctx context.Context, data []byte, s *scenario.Scenario, repeat int) (result.Scenario, error) {
	parsed, err := u.parse(data, s)
	if err != nil {
		return result.Scenario{}, err
	}
	run, err := u.run(ctx, repeat, parsed)
	if err != nil {
		return result.Scenario{}, err
	}
	outcome := run.Scenarios[max(0, slices.IndexFunc(run.Scenarios, func(o result.Scenario) bool { return o.Status != result.Passed }))]
	outcome.Repeat = 0
	return outcome, nil
}
