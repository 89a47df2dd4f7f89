package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/reports"
)

// app is what every command is handed.
type app struct {
	stdout, stderr io.Writer
	// status, if set, shows progress in place of stderr.
	status func(line string)
	// drawn is set if a report will draw every step.
	drawn bool
	// kept is the environment that --keep leaves running.
	kept *engine.Engine
}

var commands = []func(*app) *cobra.Command{
	newTestCommand,
	newDiffCommand,
	newExplainCommand,
	newDrillCommand,
	newInitCommand,
	newCoverageCommand,
	newImportCommand,
	newLintCommand,
	newSchemaCommand,
	newMergeCommand,
	newComponentsCommand,
	newVersionCommand,
}

// run is the one place that prints errors and picks the exit code.
func (a *app) run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:   "landfall",
		Short: "Test where Kubernetes workloads land",
		Long: "Landfall applies policies and workloads to real Kubernetes control planes, and checks what is admitted, " +
			"which clusters receive it and which nodes run it.\n\n" +
			"Exit codes: 0 all held, 1 an expectation failed, 2 bad input or usage, 3 the environment broke.",
		SilenceUsage: true, SilenceErrors: true,
	}
	// Whatever fails before a command starts is a mistake in its flags or arguments.
	started := false
	for _, build := range commands {
		root.AddCommand(noteStart(build(a), &started))
	}
	a.addCompletions(root)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return result.ExitOK
	}
	if verdict, ok := errors.AsType[exitCode](err); ok {
		return int(verdict)
	}
	if problems, ok := errors.AsType[scenario.Errors](err); ok {
		_, _ = fmt.Fprintln(a.stderr, problems)
		return result.ExitBadInput
	}
	status, problem := engine.Classify(err)
	a.complain(err)
	for _, line := range problem.Log {
		_, _ = fmt.Fprintln(a.stderr, "  ", reports.Printable(line))
	}
	if _, usage := errors.AsType[badUsage](err); usage || !started || status == result.BadInput {
		return result.ExitBadInput
	}
	return result.ExitNoVerdict
}

func (a *app) complain(err error) {
	_, _ = fmt.Fprintln(a.stderr, "landfall:", reports.Printable(err.Error()))
}

func noteStart(cmd *cobra.Command, started *bool) *cobra.Command {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		noteStart(child, started)
	}
	return cmd
}

// exitCode ends a command that has already printed all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

type badUsage struct{ error }

func (e badUsage) Unwrap() error { return e.error }

// usageError marks an error as the user's, for exit 2.
func usageError(err error) error { return badUsage{err} }

func (a *app) store() (*components.Store, error) {
	return components.Open(components.Options{Progress: func(event components.Event) {
		if a.status != nil {
			a.status(event.String())
			return
		}
		_, _ = fmt.Fprintln(a.stderr, event)
	}})
}

// leftovers cannot change a verdict, so a failure to stop clusters is only said.
func (a *app) leftovers(kept *engine.Engine, err error) {
	if kept != nil {
		a.kept = kept
	}
	if err != nil {
		a.complain(err)
	}
}

func (a *app) close(runner *run.Runner) { a.leftovers(nil, runner.Close()) }
