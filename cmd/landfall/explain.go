package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explain"
	"github.com/landfall/landfall/internal/run"
)

type explainCommand struct {
	*app
	cluster   clusterFlags
	manifests manifestFlags
	output    outputFlags
	enforce   bool
	outcomes  int
}

func newExplainCommand(a *app) *cobra.Command {
	e := &explainCommand{app: a}
	cmd := &cobra.Command{
		Use:   "explain FILE... [--topology FILE]",
		Short: "Show where manifests land, and why",
		Long: "Applies files, folders and kustomizations in order, with no scenario. It shows what runs and what stops the rest, " +
			"then capacity by pool, totals by policy, and details of what went wrong. A FILE of - is standard input.",
		Example: "  landfall explain policy.yaml app.yaml --topology nodes.yaml\n  helm template ./chart | landfall explain -",
		Args:    cobra.MinimumNArgs(1),
		RunE:    e.run,
	}
	e.cluster.add(cmd)
	e.manifests.add(cmd)
	e.output.add(cmd)
	cmd.Flags().Lookup("verbose").Usage = "show how every node fared for every workload"
	cmd.Flags().IntVar(&e.outcomes, "outcomes", 0, "the most outcomes to try (default: a few, and fewer for large manifests)")
	cmd.Flags().BoolVar(&e.enforce, "enforce", false, "try policies that only audit or warn as if they were enforced")
	return cmd
}

func (e *explainCommand) run(cmd *cobra.Command, paths []string) error {
	if e.outcomes < 1 && cmd.Flags().Changed("outcomes") {
		return usageError(errors.New("--outcomes must be at least 1"))
	}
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
	if e.enforce {
		explain.Enforce(plan.Scenario)
	}
	explain.HearAudits(plan.Scenario)
	options, err := e.cluster.options(e.app)
	if err != nil {
		return err
	}
	options.Thorough, options.Reports = true, true
	runner, err := run.NewRunner(options)
	if err != nil {
		return err
	}
	defer e.close(runner)
	answer, err := runner.Run(cmd.Context(), []*scenario.Scenario{plan.Scenario}, run.Options{Every: true, Quick: true, Outcomes: e.outcomes})
	terminal.Status("")
	if err != nil {
		return err
	}
	explained := &answer.Scenarios[0]
	if explained.Problem == nil {
		err = explain.Answer(plan.Scenario, explained)
	} else if explained.Status != result.BadInput {
		explained.Status = result.Errored
	}
	if err != nil {
		return err
	}
	return e.output.finish(e.app, terminal, answer)
}
