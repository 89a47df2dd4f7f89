package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/diff"
	"github.com/landfall/landfall/internal/drill"
	"github.com/landfall/landfall/internal/run"
)

type diffCommand struct {
	*app
	cluster     clusterFlags
	suite       suiteFlags
	output      outputFlags
	from, to    []string
	accept      acceptFlags
	keep, drill bool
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
	d.accept.add(cmd, "changes")
	flags.BoolVar(&d.drill, "drill", false, "also drill each scenario's last state, and report the findings that differ")
	flags.BoolVar(&d.keep, "keep", false, "on the --to side, "+keepUsage)
	return cmd
}

func (d *diffCommand) run(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	if d.keep && !isKeeper() {
		return d.runKeeper(ctx)
	}
	found := run.NewResult()
	terminal, err := d.output.open(d.app)
	if err != nil {
		return err
	}
	accepted, err := d.accept.read()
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
	if err := d.output.spare(append(d.output.filesOf(today...), d.accept.file)...); err != nil {
		return err
	}
	part := today
	if d.suite.shard != "" {
		if part, found.Shard, err = d.suite.load(cmd, paths); err != nil {
			return err
		}
	}
	plan, err := d.plan(ctx, today)
	if err != nil {
		return err
	}
	options := d.suite.options()
	options.Keep = d.keep
	found.Diff, err = plan.Run(ctx, part, options, d.status, d.leftovers)
	if err == nil && d.drill {
		err = plan.Drill(ctx, part, drill.Options{Outcomes: options.Outcomes, Progress: terminal.Progress}, found.Diff)
	}
	if err != nil {
		return err
	}
	found.Duration, found.Interrupted = time.Since(found.Started), ctx.Err() != nil
	var unwritten error
	if accepted != nil {
		if d.accept.all && !found.Interrupted {
			unwritten = accepted.Extend(found.Diff)
		}
		accepted.Apply(found.Diff, part)
	}
	if err := d.output.finish(d.app, terminal, found); unwritten == nil {
		return err
	}
	return unwritten
}

const sideKeys = "kubernetes, kyverno, karmada, provider or git"

func (d *diffCommand) plan(ctx context.Context, today []*scenario.Scenario) (*diff.Plan, error) {
	if len(d.from)+len(d.to) == 0 {
		return nil, usageError(errors.New("say what to compare, as in --from kubernetes=1.35 or --from git=main"))
	}
	from, err := d.parseSide("--from", d.from)
	if err != nil {
		return nil, err
	}
	to, err := d.parseSide("--to", d.to)
	if err != nil {
		return nil, err
	}
	store, err := d.store()
	if err != nil {
		return nil, err
	}
	return diff.NewPlan(ctx, store, from, to, today, d.suite.Options)
}

func (d *diffCommand) parseSide(flag string, settings []string) (side diff.Side, err error) {
	cluster := d.cluster
	fields := map[string]*string{
		"kubernetes": &cluster.versions.Kubernetes, "kyverno": &cluster.versions.Kyverno, "karmada": &cluster.versions.Karmada,
		"provider": &cluster.provider, "git": &side.Git,
	}
	given := map[string]bool{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		switch {
		case fields[key] == nil || value == "":
			return side, usageError(fmt.Errorf("%s %s: write K=V, where K is %s", flag, setting, sideKeys))
		case given[key]:
			return side, usageError(fmt.Errorf("%s has %s twice", flag, key))
		}
		given[key], *fields[key] = true, value
	}
	side.Label = strings.Join(settings, " ")
	side.Options, err = cluster.options(d.app)
	return side, err
}
