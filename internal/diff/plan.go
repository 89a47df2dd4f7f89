package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
)

// Side is what to run the scenarios on.
type Side struct {
	// Label is what the user asked for, if anything.
	Label   string
	Options engine.Options
	// Git is the revision to take files from, and empty for the working tree.
	Git string

	revision Revision
	// scenarios and programs have, by scenario name, what it applies and what it runs on.
	scenarios map[string]*scenario.Scenario
	programs  map[string]string
}

// Plan is two sides that differ.
type Plan struct{ sides pair[*Side] }

// NewPlan reads each side's edition of today's scenarios, which were loaded with input.
func NewPlan(
	ctx context.Context,
	store *components.Store,
	before, after Side,
	today []*scenario.Scenario,
	input scenario.Options,
) (*Plan, error) {
	p := &Plan{pair[*Side]{&before, &after}}
	unnamed := "as configured"
	if before.Git != "" || after.Git != "" {
		unnamed = "working tree"
	}
	for _, side := range p.sides {
		side.Label, side.Options.Thorough = cmp.Or(side.Label, unnamed), true
		if err := side.resolve(ctx, store, today, input); err != nil {
			return nil, err
		}
	}
	if before.revision.Commit == after.revision.Commit && maps.Equal(before.programs, after.programs) {
		const identical = "the two sides are identical for every scenario (%s runs on %s), so there is nothing to compare"
		return nil, &engine.InputError{Message: fmt.Sprintf(identical, today[0].Name, after.programs[today[0].Name])}
	}
	return p, nil
}

func (s *Side) resolve(ctx context.Context, store *components.Store, scenarios []*scenario.Scenario, input scenario.Options) (err error) {
	if s.Git != "" {
		s.revision, err = AtRevision(ctx, s.Git, scenarios, input)
		var problems scenario.Errors
		if err != nil && !errors.As(err, &problems) {
			err = &engine.InputError{Message: err.Error()}
		}
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		scenarios = s.revision.Scenarios
	}
	s.scenarios, s.programs = map[string]*scenario.Scenario{}, map[string]string{}
	for _, one := range scenarios {
		s.scenarios[one.Name] = one
		if s.programs[one.Name], err = run.Programs(ctx, store, s.Options, one.Topology); err != nil {
			return err
		}
	}
	return nil
}

// Run compares some of the plan's scenarios, and runs one only once if the sides are the same for it.
// The sides share options.Parallel, and options.Keep is for the side after the change.
func (p *Plan) Run(
	ctx context.Context, scenarios []*scenario.Scenario, options run.Options, progress func(string), leftovers run.Leftovers,
) (*result.Diff, error) {
	before, after := p.sides[from], p.sides[to]
	batches := run.Matrix{{Options: before.Options}, {Options: after.Options}}
	shared := map[string]bool{}
	for _, s := range scenarios {
		shared[s.Name] = before.programs[s.Name] == after.programs[s.Name] && sameInput(before.scenarios[s.Name], after.scenarios[s.Name])
		batches[to].Scenarios = append(batches[to].Scenarios, after.scenarios[s.Name])
		if !shared[s.Name] {
			batches[from].Scenarios = append(batches[from].Scenarios, before.scenarios[s.Name])
		}
	}
	// Both searches must tell the same nodes apart, or they would try different ones.
	options.Peers = func(s *scenario.Scenario) []*scenario.Scenario {
		return []*scenario.Scenario{before.scenarios[s.Name], after.scenarios[s.Name]}
	}
	runs, err := runBoth(ctx, batches, options, progress, leftovers)
	if err != nil {
		return nil, err
	}
	for _, explored := range runs[to] {
		if shared[explored.Name] {
			runs[from] = append(runs[from], explored)
		}
	}
	found := Compare(runs[from], runs[to])
	before.revision.blame(found)
	found.From.Label, found.From.Revision = before.Label, before.revision.Commit
	found.To.Label, found.To.Revision = after.Label, after.revision.Commit
	found.Notes = slices.Concat(before.revision.Notes, after.revision.Notes, found.Notes)
	return found, nil
}

func runBoth(
	ctx context.Context, batches run.Matrix, options run.Options, progress func(string), leftovers run.Leftovers,
) (runs pair[[]Explored], err error) {
	if err := batches.Prepare(ctx); err != nil {
		return runs, err
	}
	var done atomic.Int64
	total := int64(batches.Size() * options.Repeat)
	const stride = 20
	say := func(n int64) {
		if n%stride == 0 && n < total {
			progress(fmt.Sprintf("running both sides: %d of %d done", n, total))
		}
	}
	say(0)
	var group errgroup.Group
	if options.Parallel == 1 {
		group.SetLimit(1)
	}
	options.Every, options.PastFailures, options.PastBadInput = true, true, true
	for side, batch := range batches {
		own := options
		own.Keep = options.Keep && side == to
		if options.Parallel > 0 {
			own.Parallel = max(1, (options.Parallel+side)/2)
		}
		group.Go(func() (err error) {
			runs[side], err = explore(ctx, batch, own, leftovers, func() { say(done.Add(1)) })
			return err
		})
	}
	err = group.Wait()
	return runs, err
}

// explore sums up each scenario's outcomes as soon as it has them, as those of a suite would not fit in memory.
func explore(ctx context.Context, batch run.Batch, options run.Options, leftovers run.Leftovers, finished func()) ([]Explored, error) {
	type execution struct {
		name   string
		repeat int
	}
	var mu sync.Mutex
	possible := map[execution]*Possible{}
	options.Finished = func(s result.Scenario) {
		p := &Possible{}
		// On kind, the runs are the embedded provider's, and only the steps are its own.
		for _, steps := range append(s.Runs, s.Steps) {
			p.Add(steps)
		}
		clear(s.Runs)
		mu.Lock()
		defer mu.Unlock()
		possible[execution{s.Name, s.Repeat}] = p
		finished()
	}
	ran, err := batch.Run(ctx, options, leftovers)
	if err != nil {
		return nil, err
	}
	all := make([]Explored, len(ran.Scenarios))
	for i, s := range ran.Scenarios {
		all[i] = Explored{Scenario: s, Possible: cmp.Or(possible[execution{s.Name, s.Repeat}], &Possible{})}
	}
	return all, nil
}
