package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/watch"
	"github.com/landfall/landfall/reports"
)

// watch ends with the exit code of its last word.
func (t *testCommand) watch(cmd *cobra.Command, paths []string) error {
	terminal, err := t.output.open(t.app)
	if err != nil {
		return err
	}
	options, err := t.cluster.options(t.app)
	if err != nil {
		return err
	}
	// A mistake in a file can be mended while it watches; one on the command line cannot.
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return usageError(err)
		}
	}
	var shard *result.Shard
	load := func() (scenarios []*scenario.Scenario, err error) {
		scenarios, shard, err = t.suite.load(cmd, paths)
		return scenarios, cmp.Or(err, t.output.spare(t.output.filesOf(scenarios...)...))
	}
	if _, err := load(); errors.As(err, new(badUsage)) {
		return err
	}
	runner, err := run.NewRunner(options)
	if err != nil {
		return err
	}
	defer t.close(runner)
	code := result.ExitNoVerdict
	waiting := func() {
		_, _ = fmt.Fprintf(t.stdout, "%s watching for changes; Ctrl-C stops\n\n", time.Now().Format(time.TimeOnly))
	}
	err = watch.Watch(cmd.Context(), watch.Session{
		Paths: orHere(paths), Load: load,
		Run: func(ctx context.Context, batch []*scenario.Scenario, skip func(*scenario.Scenario) bool) (*result.Run, error) {
			code = result.ExitNoVerdict
			terminal.Begin(len(batch) * t.suite.repeat)
			options := t.suite.options()
			options.Brief, options.Skip = t.output.brief(), skip
			options.Started, options.Finished = terminal.Started, terminal.Finished
			return runner.Run(ctx, batch, options)
		},
		Broken: func(err error) {
			code = result.ExitBadInput
			terminal.Status("")
			_, _ = fmt.Fprintln(t.stdout, reports.Printable(err.Error()))
			waiting()
		},
		Idle: func(run *result.Run) {
			code, run.Shard = run.ExitCode(), shard
			if err := t.output.finish(t.app, terminal, run); err != nil && code == result.ExitOK {
				t.complain(err)
			}
			waiting()
		},
	})
	if err != nil || code == result.ExitOK {
		return err
	}
	return exitCode(code)
}
