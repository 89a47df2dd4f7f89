package record

import (
	"bytes"
	"cmp"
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

// Updater records expectations from real runs.
type Updater struct {
	// Runner must have been made with [engine.Options.Thorough].
	Runner *run.Runner
	// Input is what the scenarios were read with.
	Input scenario.Options
	// Options have how many run at once, the budget of outcomes and who hears of each start.
	Options run.Options
}

// Draft is the text of a scenario file, with what has been recorded in it.
type Draft struct {
	Data    []byte
	Changes []result.Note
	// Outcomes are those of the scenarios as Data has them. A note says why one was left alone.
	Outcomes []result.Scenario
}

func (u *Updater) run(ctx context.Context, scenarios ...*scenario.Scenario) (*result.Run, error) {
	options := u.Options
	options.Every, options.PastFailures = true, true
	// The outcomes of a whole suite would not fit in memory.
	options.Finished = func(s result.Scenario) {
		unfilled := slices.ContainsFunc(s.Steps, func(step result.Step) bool { return len(step.Checks) == 0 })
		if len(scenarios) > 1 && s.Status == result.Passed && !unfilled {
			clear(s.Runs)
		}
	}
	return u.Runner.Run(ctx, scenarios, options)
}

// Update runs scenarios, and rewrites the files of those that have something to record. A scenario
// changes only if it then passes. The results are those of the files as they are left.
func (u *Updater) Update(ctx context.Context, scenarios []*scenario.Scenario) (*result.Run, []result.Note, error) {
	run, err := u.run(ctx, scenarios...)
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
	run, err := u.run(ctx, scenarios...)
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
		revision, confirmed, err := u.revise(ctx, data, s, &draft.Outcomes[i])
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
			if *outcome, err = u.runText(ctx, draft.Data, s); err != nil {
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

// revise returns a passing result if the scenario has changes, and the very text that would be
// written holds in every outcome. It adds what it leaves out to the notes of either result.
func (u *Updater) revise(
	ctx context.Context, data []byte, s *scenario.Scenario, first *result.Scenario,
) (revision scenariofile.Revision, confirmed *result.Scenario, err error) {
	// Its outcomes were let go, as it has nothing to record.
	if first.Problem == nil && len(first.Runs) > 0 && first.Runs[0] == nil {
		return revision, nil, nil
	}
	var notes []result.Note
	confirmed, err = u.Refine(ctx, *first, func(evidence Evidence) (*scenario.Scenario, error) {
		updated, left, err := Scenario(s, evidence)
		revision, notes = scenariofile.Revision{Old: s, New: updated}, left
		if err != nil || len(revision.Changes()) == 0 {
			return nil, err
		}
		if now, err := u.parse(data, s); err != nil || !reflect.DeepEqual(now, s) {
			return nil, errEdited
		}
		text, err := scenariofile.Rewrite(data, revision)
		if err != nil {
			return nil, err
		}
		return u.parse(text, s)
	})
	noted := cmp.Or(confirmed, first)
	noted.Notes = slices.Concat(noted.Notes, notes)
	return revision, confirmed, err
}

// The first proposals may name the best nodes. Later ones are wary, and the last is given up.
const boldRounds, mostRounds = 2, 12

// Refine has expectations proposed from the outcomes of a scenario until they hold in a search of
// their own, whose result it returns. One search is not enough: expectations that name nodes tell
// apart outcomes that were the same up to symmetry. It returns nil if nothing is proposed.
func (u *Updater) Refine(
	ctx context.Context, first result.Scenario, propose func(Evidence) (*scenario.Scenario, error),
) (*result.Scenario, error) {
	if first.Problem != nil {
		return nil, errors.New("the run did not finish")
	}
	evidence := Evidence{Judged: append(slices.Clip(first.Runs), first.Steps), Wary: !first.Outcomes.Complete}
	var last *scenario.Scenario
	var tried result.Scenario
	for round := 1; ; round++ {
		proposed, err := propose(evidence)
		if proposed == nil || err != nil {
			return nil, err
		}
		stuck := reflect.DeepEqual(proposed, last)
		if !stuck {
			ran, err := u.run(ctx, proposed)
			if err != nil {
				return nil, err
			}
			last, tried = proposed, ran.Scenarios[0]
		}
		switch {
		case tried.Problem != nil:
			return nil, fmt.Errorf("the run that would confirm it has no verdict: %s", tried.Problem.Message)
		case tried.Status == result.Passed && (tried.Outcomes.Complete || evidence.Wary):
			tried.Runs = nil
			return &tried, nil
		case stuck && evidence.Wary || round == mostRounds:
			return nil, fmt.Errorf("what could be recorded fails in some outcome: %s", firstComplaint(tried.Steps))
		}
		evidence.Others = append(slices.Concat(evidence.Others, tried.Runs), tried.Steps)
		evidence.Wary = evidence.Wary || !tried.Outcomes.Complete || round >= boldRounds
	}
}

func firstComplaint(steps []result.Step) string {
	for _, step := range steps {
		if at := slices.IndexFunc(step.Checks, result.Check.Failed); at >= 0 {
			return step.Checks[at].Subject + ": " + complaint(step.Checks[at])
		}
	}
	return ""
}

// parse finds a scenario in another text of its file.
func (u *Updater) parse(data []byte, s *scenario.Scenario) (*scenario.Scenario, error) {
	all, err := scenario.Parse(s.Source.File, data, u.Input)
	if at := slices.IndexFunc(all, func(other *scenario.Scenario) bool { return other.Name == s.Name }); at >= 0 {
		return all[at], nil
	}
	return nil, errors.Join(errors.New("the new text does not hold the scenario"), err)
}

func (u *Updater) runText(ctx context.Context, data []byte, s *scenario.Scenario) (result.Scenario, error) {
	parsed, err := u.parse(data, s)
	if err != nil {
		return result.Scenario{}, err
	}
	ran, err := u.run(ctx, parsed)
	if err != nil {
		return result.Scenario{}, err
	}
	return ran.Scenarios[0], nil
}
