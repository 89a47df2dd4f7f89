package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
)

func (r *Runner) runJob(ctx context.Context, j job, options Options) result.Scenario {
	s, began := j.scenario, time.Now()
	outcome := result.Scenario{
		Name: s.Name, Description: s.Description, Source: s.Source, Labels: s.Labels, Notes: s.Notes, Repeat: j.repeat, Status: result.Passed,
	}
	if ctx.Err() != nil {
		outcome.Status, outcome.Problem = engine.Classify(context.Canceled)
		return outcome
	}
	if options.Skip != nil && options.Skip(s) {
		outcome.Status = result.Skipped
		return outcome
	}
	if options.Started != nil {
		options.Started(s.Name)
	}
	held := &lease{pool: r.pool, spec: j.spec}
	held.spec.Availability.Needed = held.spec.Availability.Needed || options.Fork != nil
	err := r.execute(ctx, held, s, options, &outcome)
	if held.engine != nil {
		outcome.Platform = held.engine.Platform()
		if (err != nil || outcome.Status == result.Failed) && ctx.Err() == nil {
			outcome.Notes = slices.Concat(outcome.Notes, held.engine.ExportLogs(ctx, err, s.Source))
		}
	}
	if options.Keep && (err != nil || outcome.Status != result.Passed) {
		r.keep(held)
	}
	held.end(err)
	if ctx.Err() != nil && err != nil {
		err = context.Canceled
	}
	if err != nil {
		status, problem := engine.Classify(err)
		problem.Source = cmp.Or(problem.Source, s.Source)
		if outcome.Status != result.Failed {
			outcome.Status = status
		}
		outcome.Problem = problem
	}
	outcome.Duration = time.Since(began)
	if options.Finished != nil {
		options.Finished(outcome)
	}
	return outcome
}

func (r *Runner) execute(ctx context.Context, held *lease, s *scenario.Scenario, options Options, outcome *result.Scenario) error {
	if s.Driver != nil {
		e, err := held.fresh(ctx)
		if err != nil {
			return err
		}
		// Admission leaves nothing to chance.
		outcome.Outcomes = result.Outcomes{Count: 1, Complete: true}
		return e.Drive(ctx, s.Driver, outcome)
	}
	search := explore.Options{
		Outcomes: options.Outcomes, Every: options.Every, PastFailures: options.PastFailures, PastBadInput: options.PastBadInput,
		Peers: options.Peers, Contrasts: explore.Contrasts, Fork: options.Fork, Quick: options.Quick,
	}
	if options.NoBlame {
		search.Contrasts = 0
	}
	var found explore.Exploration
	var err error
	if r.Searches() || options.Fork != nil {
		found, err = explore.Scenario(ctx, held.fresh, s, search)
	} else {
		found, err = r.searchElsewhere(ctx, held, s, search, outcome)
	}
	if err == nil && options.Keep && !found.Current {
		_, err = explore.Replay(ctx, held.fresh, s, found.Shown, search)
	}
	outcome.Outcomes, outcome.Steps, outcome.Runs = found.Outcomes, found.Shown.Steps, found.Runs
	outcome.Assumed = found.Assumed
	for _, step := range outcome.Steps {
		if step.Failed() {
			outcome.Status = result.Failed
		} else if options.Brief && step.Observation != nil {
			step.Observation.Clusters = step.Unchecked()
		}
	}
	if err == nil && options.Exhaustive && outcome.Status == result.Passed && !found.Outcomes.Complete {
		return fmt.Errorf("--exhaustive: it held in the %d outcomes that were tried, but there are more. "+
			"Raise --outcomes, or make the scenario smaller", found.Outcomes.Count)
	}
	return err
}

// searchElsewhere searches on the embedded provider, and has the runner's own take the outcome that
// failed by chance, or else the first.
func (r *Runner) searchElsewhere(
	ctx context.Context, held *lease, s *scenario.Scenario, options explore.Options, outcome *result.Scenario,
) (explore.Exploration, error) {
	simulated := &lease{pool: r.searching, spec: held.spec}
	searched, problem := explore.Scenario(ctx, simulated.fresh, s, options)
	simulated.end(problem)
	taken, err := explore.Replay(ctx, held.fresh, s, searched.Shown, options)
	if err != nil {
		return taken, err
	}
	taken, note := explore.Reconcile(taken, searched, problem)
	if note != "" {
		outcome.Notes = append(slices.Clone(outcome.Notes), result.Note{Message: note, Source: s.Source})
	}
	if options.Every && taken.Runs == nil {
		taken.Runs = [][]result.Step{taken.Shown.Steps}
	}
	return taken, nil
}

// keep takes the clusters of the first failure out of the pool.
func (r *Runner) keep(held *lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept == nil {
		r.kept, held.engine = held.engine, nil
	}
}
