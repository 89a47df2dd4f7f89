package main

import (
	"github.com/spf13/cobra"

	"github.com/landfall/landfall/internal/kyvernotest"
)

type testCommand struct {
	*app
	cluster matrixFlags
	suite   suiteFlags
	output  outputFlags
	keep    bool
}

func newTestCommand(a *app) *cobra.Command {
	t := &testCommand{app: a}
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run scenarios",
		Long:  "Runs scenarios. A folder is searched for *.scenario.yaml and kyverno-test.yaml; a file is read whatever its name.",
		RunE:  t.run,
	}
	t.cluster.add(cmd)
	t.suite.add(cmd)
	t.suite.Options = kyvernotest.Enable(t.suite.Options)
	t.output.add(cmd)
	cmd.Flags().BoolVar(&t.keep, "keep", false, keepUsage)
	t.addModes(cmd)
	return cmd
}

func (t *testCommand) run(cmd *cobra.Command, paths []string) error {
	if t.keep && !isKeeper() {
		return t.runKeeper(cmd.Context())
	}
	terminal, err := t.output.open(t.app)
	if err != nil {
		return err
	}
	scenarios, shard, err := t.suite.load(cmd, paths)
	if err != nil {
		return err
	}
	if err := t.output.spare(t.output.filesOf(scenarios...)...); err != nil {
		return err
	}
	batches, err := t.cluster.plan(cmd.Context(), t.app, scenarios)
	if err != nil {
		return err
	}
	if t.keep && len(batches) > 1 {
		return errNoMatrix
	}
	terminal.Begin(batches.Size() * t.suite.repeat)
	options := t.suite.options()
	options.Keep, options.Brief = t.keep, t.output.brief()
	options.Started, options.Finished = terminal.Started, terminal.Finished
	run, err := batches.Run(cmd.Context(), options, t.leftovers)
	if err != nil {
		return err
	}
	run.Shard = shard
	return t.output.finish(t.app, terminal, run)
}
