package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/record"
	"github.com/landfall/landfall/reports"
)

// addModes gives test its other two ways of running.
func (t *testCommand) addModes(cmd *cobra.Command) {
	update := cmd.Flags().Bool("update", false, "fill in steps that expect nothing, and refresh expectations that fail, from what happens")
	watch := cmd.Flags().BoolP("watch", "w", false, "keep the clusters warm, and rerun the scenarios that a saved file affects")
	once := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case *update && *watch, t.keep && (*update || *watch):
			return usageError(errors.New("choose one of --update, --watch and --keep"))
		case *update:
			return t.update(cmd, paths)
		case *watch:
			return t.watch(cmd, paths)
		}
		return once(cmd, paths)
	}
}

func (t *testCommand) update(cmd *cobra.Command, paths []string) error {
	if t.suite.repeat != 1 {
		return usageError(errors.New("--update takes no --repeat: it records what holds in every outcome"))
	}
	terminal, err := t.output.open(t.app)
	if err != nil {
		return err
	}
	t.suite.AllowNoExpectation, t.suite.KyvernoTests = true, nil
	scenarios, shard, err := t.suite.load(cmd, paths)
	if err != nil {
		return err
	}
	if err := t.output.spare(t.output.filesOf(scenarios...)...); err != nil {
		return err
	}
	runner, err := t.thoroughRunner(&t.cluster)
	if err != nil {
		return err
	}
	defer t.close(runner)
	updater := record.Updater{Runner: runner, Input: t.suite.Options, Options: t.suite.options()}
	updater.Options.Started = func(name string) { t.progress(terminal, "recording "+name) }
	run, changes, unwritten := updater.Update(cmd.Context(), scenarios)
	terminal.Status("")
	if run == nil {
		return unwritten
	}
	run.Shard = shard
	t.printChanges(changes, true)
	terminal.Begin(len(run.Scenarios))
	for _, outcome := range run.Scenarios {
		terminal.Finished(outcome)
	}
	err = t.output.finish(t.app, terminal, run)
	if err != nil && unwritten != nil {
		t.complain(unwritten)
		return err
	}
	return errors.Join(err, unwritten)
}

func (a *app) printChanges(changes []result.Note, placed bool) {
	for _, change := range changes {
		if placed {
			change.Message = change.Source.String() + ": " + change.Message
		}
		_, _ = fmt.Fprintln(a.stdout, reports.Printable(change.Message))
	}
}

// progress shows a line that is worth seeing on a screen, and not worth keeping in a log.
func (a *app) progress(terminal *reports.Terminal, line string) {
	if file, ok := a.stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		terminal.Status(line)
	}
}
