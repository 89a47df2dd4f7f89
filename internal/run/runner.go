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
	"github.com/landfall/landfall/clusters/embedded"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
)

// Runner runs scenarios, and keeps clusters warm between them until it is closed. It is safe for
// concurrent use.
type Runner struct {
	options engine.Options
	pool    *pool
	// searching is the embedded provider's pool. On any other a run takes too long for a search.
	searching *pool

	mu   sync.Mutex
	kept *engine.Engine
}

// NewRunner starts nothing until a scenario needs it.
func NewRunner(options engine.Options) (*Runner, error) {
	options, err := options.Complete()
	if err != nil {
		return nil, err
	}
	r := &Runner{options: options, pool: &pool{options: options, mostResets: mostResets}}
	r.searching = r.pool
	if _, searches := options.Provider.(*embedded.Provider); !searches {
		options.Provider = nil
		options, err = options.Complete()
		r.searching = &pool{options: options, mostResets: mostResets}
	}
	return r, err
}

// Options say how one batch of scenarios is run.
type Options struct {
	// Parallel is how many run at once. Zero picks by the number of cores and of scenarios.
	Parallel int
	// Repeat runs each that many times.
	Repeat int
	// Outcomes is the most that are tried of each scenario. Zero picks by the scenario's size.
	Outcomes int
	// Quick is that of [explore.Options].
	Quick bool
	// Exhaustive gives no verdict on a scenario that held in every outcome tried, if there are more.
	Exhaustive bool
	// Every, PastFailures, PastBadInput and Peers are those of [explore.Options].
	Every, PastFailures, PastBadInput bool
	Peers                             func(*scenario.Scenario) []*scenario.Scenario
	// Fork is that of [explore.Options]. The search then runs on the runner's own provider, however slow.
	Fork func(context.Context, *explore.Fork) error
	// NoBlame stops at the first outcome that fails, without finding the choices that it is down to.
	NoBlame bool
	// Brief leaves the nodes and Pods of steps that held out of the results, but for [result.Step.Unchecked].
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

// Searches reports whether the provider is quick enough to try many outcomes.
func (r *Runner) Searches() bool { return r.searching == r.pool }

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
			if err == nil && r.searching != r.pool {
				err = r.searching.options.Provider.Prepare(ctx, spec)
			}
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
	topology.Nodes, topology.Assume, topology.Members = nil, nil, slices.Clone(topology.Members)
	for i, member := range topology.Members {
		topology.Members[i] = clusters.Member{Name: member.Name, Kyverno: member.Kyverno}
	}
	spec.Scores, spec.Eligible, spec.Mutations, spec.Added = false, false, false, nil
	spec.Availability = clusters.Availability{}
	key, _ := json.Marshal(spec)
	return string(key)
}

// Kept hands over the clusters of the first scenario that failed under [Options.Keep], or else
// of the last that ran, as it left them. The caller closes them. It returns nil if there are none.
func (r *Runner) Kept() *engine.Engine {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := r.kept
	r.kept = nil
	if kept == nil {
		kept = r.pool.takeLast()
	}
	if kept != nil {
		// Clusters that broke are handed over as they are.
		_ = kept.Steer(context.Background(), nil)
	}
	return kept
}

// Close stops every cluster.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept != nil {
		r.pool.give(r.kept)
		r.kept = nil
	}
	return errors.Join(r.pool.close(), r.searching.close())
}

// Lend returns warm clusters with no trace of earlier use. Call giveBack once, in place of Close.
func (r *Runner) Lend(ctx context.Context, spec clusters.Spec) (lent *engine.Engine, giveBack func(), err error) {
	if lent, err = r.pool.take(ctx, spec); err != nil {
		return nil, nil, err
	}
	return lent, func() { r.pool.give(lent) }, lent.Steer(ctx, nil)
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
