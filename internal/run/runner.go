// Package run takes many scenarios through a pool of warm clusters.
package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
)

// Runner runs scenarios, and keeps clusters warm between them until it is closed. It is safe for
// concurrent use.
type Runner struct {
	options engine.Options
	pool    pool

	mu   sync.Mutex
	kept *engine.Engine
}

// NewRunner starts nothing until a scenario needs it.
func NewRunner(options engine.Options) (*Runner, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	return &Runner{options: options, pool: pool{options: options, mostResets: mostResets}}, nil
}

// Options say how one batch of scenarios is run.
type Options struct {
	// Parallel is how many run at once. Zero picks by the number of cores and of scenarios.
	Parallel int
	// Repeat runs each that many times.
	Repeat int
	// PastFailures goes on to the next step after one has failed.
	PastFailures bool
	// PastBadInput turns bad input that only the clusters reveal into a failed check of the field
	// [result.InputField], and observes the step all the same. On one side of a comparison, an
	// object that a step names may never have come to exist.
	PastBadInput bool
	// Brief leaves the nodes and Pods of steps that held out of the results.
	Brief bool
	// Keep spares the clusters of the first scenario that fails from reuse; see [Runner.Kept].
	Keep bool
	// Skip, if set, is asked about each scenario when its turn comes, from any goroutine. One that
	// it passes over is [result.Skipped], and neither Started nor Finished hears of it.
	Skip func(*scenario.Scenario) bool
	// Started and Finished, if set, hear of each scenario, from any goroutine.
	Started  func(name string)
	Finished func(result.Scenario)
}

// Run returns the results in the order of the scenarios. If the context ends, those that did not
// finish are errors. Run itself fails only if a program cannot be had.
func (r *Runner) Run(ctx context.Context, scenarios []*scenario.Scenario, options Options) (*result.Run, error) {
	run := &result.Run{Format: result.FormatVersion, Landfall: Version(), Started: time.Now().UTC(), Scenarios: []result.Scenario{}}
	jobs, err := r.plan(ctx, scenarios, max(options.Repeat, 1))
	if err != nil {
		return nil, err
	}
	run.Scenarios = append(run.Scenarios, make([]result.Scenario, len(jobs))...)
	queue := make(chan job, len(jobs))
	for _, next := range jobs {
		queue <- next
	}
	close(queue)
	var workers sync.WaitGroup
	for range cmp.Or(options.Parallel, autoParallel(len(jobs))) {
		workers.Go(func() {
			for next := range queue {
				run.Scenarios[next.slot] = r.runJob(ctx, next, options)
			}
		})
	}
	workers.Wait()
	run.Duration, run.Interrupted = time.Since(run.Started), ctx.Err() != nil
	return run, nil
}

// Prepare fetches or builds the programs that the scenarios need, and starts no cluster. Run does
// so too, so it is for callers with several runners.
func (r *Runner) Prepare(ctx context.Context, scenarios []*scenario.Scenario) error {
	_, err := r.plan(ctx, scenarios, 1)
	return err
}

// autoParallel gives each cluster two cores, and enough scenarios to repay its start.
func autoParallel(jobs int) int { return max(1, min(runtime.GOMAXPROCS(0)/2, jobs/8)) }

// job is one execution of one scenario.
type job struct {
	scenario *scenario.Scenario
	spec     clusters.Spec
	repeat   int
	// slot is its place in the results, and shape is equal for jobs that can share clusters.
	slot, shape int
}

// plan fetches every program before any cluster starts, and puts jobs of one shape together.
func (r *Runner) plan(ctx context.Context, scenarios []*scenario.Scenario, repeat int) ([]job, error) {
	var jobs []job
	shapes := map[string]int{}
	for i, s := range scenarios {
		spec := r.options.SpecOf(s)
		key := shapeOf(spec)
		if _, known := shapes[key]; !known {
			shapes[key] = len(shapes)
			err := r.options.Provider.Prepare(ctx, spec)
			if _, refused := errors.AsType[*clusters.SpecError](err); refused && s.Source.File != "" {
				return nil, fmt.Errorf("%s: %w", s.Source, err)
			} else if err != nil {
				return nil, err
			}
		}
		for round := range repeat {
			jobs = append(jobs, job{scenario: s, spec: spec, slot: i*repeat + round, shape: shapes[key]})
			if repeat > 1 {
				jobs[len(jobs)-1].repeat = round + 1
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Or(a.shape-b.shape, a.repeat-b.repeat) })
	return jobs, nil
}

// shapeOf leaves out what a reset can change cheaply.
func shapeOf(spec clusters.Spec) string {
	topology := &spec.Topology
	topology.Nodes, topology.Members = nil, slices.Clone(topology.Members)
	for i, member := range topology.Members {
		topology.Members[i] = clusters.Member{Name: member.Name, Kyverno: member.Kyverno}
	}
	spec.Scores, spec.Added = false, nil
	key, _ := json.Marshal(spec)
	return string(key)
}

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
	env, err := r.pool.take(ctx, j.spec)
	if err == nil {
		outcome.Platform = env.Platform()
		if s.Driver != nil {
			err = env.Drive(ctx, s.Driver, &outcome)
		} else {
			err = runSteps(ctx, env, s.Steps, options, &outcome)
		}
		if (err != nil || outcome.Status == result.Failed) && ctx.Err() == nil {
			outcome.Notes = slices.Concat(outcome.Notes, env.ExportLogs(ctx, err, s.Source))
		}
		r.release(env, err, options.Keep && (err != nil || outcome.Status != result.Passed))
	}
	if ctx.Err() != nil && err != nil {
		err = context.Canceled
	}
	if err != nil {
		status, problem := engine.Classify(err)
		if problem.Source = cmp.Or(problem.Source, s.Source); outcome.Status != result.Failed {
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

func runSteps(ctx context.Context, env *engine.Engine, steps []scenario.Step, options Options, outcome *result.Scenario) error {
	for _, step := range steps {
		taken, err := explore.Step(ctx, env, step)
		if input, ok := errors.AsType[*engine.InputError](err); ok && options.PastBadInput {
			taken, err = observeAnyway(ctx, env, taken, input)
		}
		if taken.Failed() {
			outcome.Status = result.Failed
		} else if options.Brief && taken.Observation != nil {
			taken.Observation.Clusters = nil
		}
		outcome.Steps = append(outcome.Steps, taken)
		if err != nil || taken.Failed() && !options.PastFailures {
			return err
		}
	}
	return nil
}

func observeAnyway(ctx context.Context, env *engine.Engine, taken result.Step, input *engine.InputError) (result.Step, error) {
	taken.Checks = append(taken.Checks, result.Check{Subject: taken.Action, Source: input.Source, Mismatches: []result.Mismatch{
		{Field: result.InputField, Source: input.Source, Expected: "a step that can be taken", Actual: input.Message},
	}})
	if taken.Observation != nil {
		return taken, nil
	}
	idle, err := explore.Step(ctx, env, scenario.Step{Source: taken.Source})
	taken.Observation = idle.Observation
	return taken, err
}

// release never reuses clusters that broke or were left in mid-step.
func (r *Runner) release(env *engine.Engine, err error, keep bool) {
	r.mu.Lock()
	if keep = keep && r.kept == nil; keep {
		r.kept = env
	}
	r.mu.Unlock()
	_, input := errors.AsType[*engine.InputError](err)
	switch {
	case keep:
	case err == nil || input:
		r.pool.give(env)
	default:
		_ = env.Close()
	}
}

// Kept hands over the clusters of the first scenario that failed under [Options.Keep], or else
// of the last that ran, as it left them. The caller closes them. It returns nil if there are none.
func (r *Runner) Kept() *engine.Engine {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := r.kept
	if r.kept = nil; kept == nil {
		return r.pool.takeLast()
	}
	return kept
}

// Close stops every cluster.
func (r *Runner) Close() error {
	if kept := r.Kept(); kept != nil {
		r.pool.give(kept)
	}
	return r.pool.close()
}

// Lend returns warm clusters with no trace of earlier use. Call giveBack once, in place of Close.
func (r *Runner) Lend(ctx context.Context, spec clusters.Spec) (lent *engine.Engine, giveBack func(), err error) {
	if lent, err = r.pool.take(ctx, spec); err != nil {
		return nil, nil, err
	}
	return lent, func() { r.pool.give(lent) }, nil
}

// Grouped puts together the scenarios that can share clusters, for a caller that runs one at a time.
func (r *Runner) Grouped(scenarios []*scenario.Scenario) []*scenario.Scenario {
	var shapes []string
	groups := map[string][]*scenario.Scenario{}
	for _, s := range scenarios {
		shape := shapeOf(r.options.SpecOf(s))
		if groups[shape] == nil {
			shapes = append(shapes, shape)
		}
		groups[shape] = append(groups[shape], s)
	}
	var grouped []*scenario.Scenario
	for _, shape := range shapes {
		grouped = append(grouped, groups[shape]...)
	}
	return grouped
}
