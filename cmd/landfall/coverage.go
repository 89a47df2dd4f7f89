package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/coverage"
	"github.com/landfall/landfall/internal/run"
)

type coverageCommand struct {
	*app
	cluster   clusterFlags
	suite     suiteFlags
	output    outputFlags
	threshold float64
}

func newCoverageCommand(a *app) *cobra.Command {
	c := &coverageCommand{app: a}
	cmd := &cobra.Command{
		Use:   "coverage [PATH...]",
		Short: "Find the policy rules that no scenario tests",
		Long: "Drops or weakens one rule at a time, in memory, and reruns the scenarios that apply it. Lists each change that " +
			"no scenario noticed, and each fixture under the paths that none uses.",
		Example: "  landfall coverage suites fixtures --fail-under 95",
		RunE:    c.run,
	}
	c.cluster.add(cmd)
	c.suite.add(cmd)
	c.output.add(cmd)
	cmd.Flags().Float64Var(&c.threshold, "fail-under", 0, "exit 1 if less than this `percentage` of the changes is noticed")
	cmd.Flags().Lookup("shard").Hidden = true
	return cmd
}

func (c *coverageCommand) run(cmd *cobra.Command, paths []string) error {
	// Written this way round, it refuses NaN too.
	if inRange := c.threshold >= 0 && c.threshold <= 100; !inRange {
		return usageError(errors.New("--fail-under is a percentage, from 0 to 100"))
	}
	if c.suite.shard != "" {
		return usageError(errors.New("coverage takes no --shard, as another shard's scenario might notice a change; split it by folder"))
	}
	terminal, err := c.output.open(c.app)
	if err != nil {
		return err
	}
	options, err := c.cluster.options(c.app)
	if err != nil {
		return err
	}
	scenarios, _, err := c.suite.load(cmd, paths)
	if err != nil {
		return err
	}
	// A fixture is in use even if -l or --run leaves its scenario out.
	all, err := scenario.Load(paths, c.suite.Options)
	if err != nil {
		return err
	}
	if err := c.output.spare(c.output.filesOf(all...)...); err != nil {
		return err
	}
	unused, err := coverage.UnusedFixtures(orHere(paths), all)
	if err != nil {
		return err
	}
	runner, err := run.NewRunner(options)
	if err != nil {
		return err
	}
	defer c.close(runner)
	terminal.Begin(len(scenarios) * c.suite.repeat)
	baseline := c.suite.options()
	baseline.Brief, baseline.Started, baseline.Finished = c.output.brief(), terminal.Started, terminal.Finished
	run, err := coverage.Measure(cmd.Context(), runner, scenarios, coverage.Options{
		Baseline: baseline,
		Progress: func(done, total int) {
			if done == 0 {
				terminal.Status("trying " + counted(total, "change"))
			} else {
				c.progress(terminal, fmt.Sprintf("tried %d of %s", done, counted(total, "change")))
			}
		},
	})
	terminal.Status("")
	if err != nil {
		return err
	}
	if run.Coverage != nil {
		run.Coverage.Threshold, run.Coverage.UnusedFixtures = c.threshold, unused
	} else if !run.Interrupted {
		defer c.complain(errors.New("there is no coverage figure until every scenario passes as it is"))
	}
	return c.output.finish(c.app, terminal, run)
}
