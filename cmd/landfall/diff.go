package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/diff"
	"github.com/landfall/landfall/internal/run"
)

type diffCommand struct {
	*app
	cluster         clusterFlags
	suite           suiteFlags
	output          outputFlags
	from, to        []string
	accept          string
	acceptAll, keep bool
}

func newDiffCommand(a *app) *cobra.Command {
	d := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use:   "diff [PATH...] --from K=V [--to K=V]",
		Short: "Report what behaves differently between two versions, providers or revisions",
		Long: "Runs today's scenarios on both sides and compares what was observed, whether or not an expectation mentions it. " +
			"K is " + sideKeys + ". What a side leaves out is as test would have it. It exits 1 if it finds a change.",
		Example: "  landfall diff --from kubernetes=1.35 --to kubernetes=1.36\n  landfall diff --from git=main --report changes.md",
		RunE:    d.run,
	}
	d.cluster.add(cmd)
	d.suite.add(cmd)
	d.output.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&d.from, "from", nil, "the side before the change, as `K=V`; repeatable")
	flags.StringArrayVar(&d.to, "to", nil, "the side after the change, as `K=V`; repeatable")
	flags.StringVar(&d.accept, "accept", "", "a `file` of intended changes, which do not fail the run")
	flags.BoolVar(&d.acceptAll, "accept-all", false, "write every change that is found to the --accept file")
	flags.BoolVar(&d.keep, "keep", false, "on the --to side, "+keepUsage)
	return cmd
}

func (d *diffCommand) run(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	if d.keep && !isKeeper() {
		return d.runKeeper(ctx)
	}
	run := newRun()
	terminal, err := d.output.open(d.app)
	if err != nil {
		return err
	}
	accepted, err := d.readAccepted()
	if err != nil {
		return err
	}
	// The sides are judged on the whole suite, so that every shard agrees about them.
	unsharded := d.suite
	unsharded.shard = ""
	today, _, err := unsharded.load(cmd, paths)
	if err != nil {
		return err
	}
	part := today
	if d.suite.shard != "" {
		if part, run.Shard, err = d.suite.load(cmd, paths); err != nil {
			return err
		}
	}
	from, to, err := d.sides(ctx, today)
	if err != nil {
		return err
	}
	if run.Diff, err = d.compare(ctx, from, to, part); err != nil {
		return err
	}
	run.Duration, run.Interrupted = time.Since(run.Started), ctx.Err() != nil
	var unwritten error
	if accepted != nil {
		if d.acceptAll && !run.Interrupted {
			unwritten = accepted.Extend(run.Diff)
		}
		accepted.Apply(run.Diff, func(key string) bool { return !wasCompared(key, part, run.Diff) })
	}
	if err := d.output.finish(d.app, terminal, run); unwritten == nil {
		return err
	}
	return unwritten
}

func (d *diffCommand) readAccepted() (*diff.AcceptFile, error) {
	if d.accept == "" {
		if d.acceptAll {
			return nil, usageError(errors.New("--accept-all needs --accept FILE to write to"))
		}
		return nil, nil
	}
	if _, err := os.Stat(filepath.Dir(d.accept)); err != nil {
		return nil, usageError(fmt.Errorf("--accept: %w", err))
	}
	return diff.ReadAcceptFile(d.accept, d.acceptAll)
}

func wasCompared(key string, scenarios []*scenario.Scenario, found *result.Diff) bool {
	return slices.ContainsFunc(scenarios, func(s *scenario.Scenario) bool { return strings.HasPrefix(key, s.Name+":") }) &&
		!slices.ContainsFunc(found.NotCompared, func(s result.SetAside) bool { return strings.HasPrefix(key, s.Scenario+":") })
}

// compare runs a scenario only once if the sides are the same for it.
func (d *diffCommand) compare(ctx context.Context, from, to *side, scenarios []*scenario.Scenario) (*result.Diff, error) {
	batches := matrix{{options: from.options}, {options: to.options}}
	shared := map[string]bool{}
	for _, s := range scenarios {
		before, after := from.scenarios[s.Name], to.scenarios[s.Name]
		batches[1].scenarios = append(batches[1].scenarios, after)
		if shared[s.Name] = from.programs[s.Name] == to.programs[s.Name] && diff.SameFixtures(before, after); !shared[s.Name] {
			batches[0].scenarios = append(batches[0].scenarios, before)
		}
	}
	runs, err := d.runBoth(ctx, batches)
	if err != nil {
		return nil, err
	}
	before := runs[0].Scenarios
	for _, outcome := range runs[1].Scenarios {
		if shared[outcome.Name] {
			before = append(before, outcome)
		}
	}
	found := diff.Compare(before, runs[1].Scenarios)
	found.From.Label, found.From.Revision = from.label, from.revision.Commit
	found.To.Label, found.To.Revision = to.label, to.revision.Commit
	found.Notes = slices.Concat(from.revision.Notes, to.revision.Notes, found.Notes)
	return found, nil
}

// runBoth shares --parallel between the sides.
func (d *diffCommand) runBoth(ctx context.Context, batches matrix) (runs [2]*result.Run, err error) {
	if err := batches.prepare(ctx); err != nil {
		return runs, err
	}
	var done atomic.Int64
	total := int64(batches.size() * d.suite.repeat)
	const stride = 20
	progress := func(n int64) {
		if n%stride == 0 && n < total {
			d.status(fmt.Sprintf("running both sides: %d of %d done", n, total))
		}
	}
	progress(0)
	var group errgroup.Group
	if d.suite.parallel == 1 {
		group.SetLimit(1)
	}
	for i, b := range batches {
		options := run.Options{
			Repeat: d.suite.repeat, PastFailures: true, PastBadInput: true, Keep: d.keep && i == 1,
			Finished: func(result.Scenario) { progress(done.Add(1)) },
		}
		if d.suite.parallel > 0 {
			options.Parallel = max(1, (d.suite.parallel+i)/2)
		}
		group.Go(func() (err error) {
			runs[i], err = b.run(ctx, d.app, options)
			return err
		})
	}
	err = group.Wait()
	return runs, err
}
