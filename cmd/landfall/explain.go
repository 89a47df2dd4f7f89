package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explain"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/reports"
)

type explainCommand struct {
	*app
	cluster   clusterFlags
	manifests manifestFlags
	output    outputFlags
}

func newExplainCommand(a *app) *cobra.Command {
	e := &explainCommand{app: a}
	cmd := &cobra.Command{
		Use:   "explain FILE... [--topology FILE]",
		Short: "Show where manifests land, and why",
		Long: "Applies files, folders and kustomizations in order, with no scenario. For each workload it shows its admission, " +
			"the members that it reaches, and why each node was eligible or not. A FILE of - is standard input.",
		Example: "  landfall explain policy.yaml app.yaml --topology nodes.yaml\n  helm template ./chart | landfall explain -",
		Args:    cobra.MinimumNArgs(1),
		RunE:    e.run,
	}
	e.cluster.add(cmd)
	e.manifests.add(cmd)
	e.output.add(cmd)
	return cmd
}

func (e *explainCommand) run(cmd *cobra.Command, paths []string) error {
	terminal, err := e.output.open(e.app)
	if err != nil {
		return err
	}
	if at := slices.Index(paths, "-"); at >= 0 {
		paths[at] = "/dev/stdin"
	}
	plan, err := interruptibly(cmd.Context(), func() (*explain.Plan, error) { return e.manifests.plan("explain", paths) })
	if err != nil {
		return err
	}
	if err := e.output.spare(e.output.filesOf(plan.Scenario)...); err != nil {
		return err
	}
	runner, err := e.thoroughRunner(&e.cluster)
	if err != nil {
		return err
	}
	defer e.close(runner)
	run, err := runner.Run(cmd.Context(), []*scenario.Scenario{plan.Scenario}, run.Options{})
	terminal.Status("")
	if err != nil {
		return err
	}
	outcome := &run.Scenarios[0]
	if outcome.Problem != nil {
		if outcome.Status != result.BadInput {
			outcome.Status = result.Errored
		}
		return e.output.finish(e.app, terminal, run)
	}
	// A refusal is an answer here, and no failure.
	outcome.Status, outcome.Steps[0].Checks = result.Passed, nil
	for _, note := range outcome.Notes {
		_, _ = fmt.Fprintf(e.stderr, "%s\n", reports.Printable(note.Source.String()+": "+note.Message))
	}
	problems := []error{reports.Explain(e.stdout, outcome.Steps[0].Observation)}
	for _, path := range e.output.reports {
		problems = append(problems, reports.WriteFile(path, run))
	}
	return errors.Join(problems...)
}
