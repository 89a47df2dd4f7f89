package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/drill"
	"github.com/landfall/landfall/internal/explain"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/scenariofile"
)

type drillCommand struct {
	*app
	cluster             clusterFlags
	manifests           manifestFlags
	output              outputFlags
	accept              acceptFlags
	only                []string
	failOn, save, shard string
	outcomes            int
	exhaustive          bool
}

func newDrillCommand(a *app) *cobra.Command {
	d := &drillCommand{app: a}
	cmd := &cobra.Command{
		Use:   "drill PATH... [--topology FILE]",
		Short: "Show what a lost node or zone, an upgrade, a rollout or a peak would do",
		Long: "Takes manifests and charts as explain does, or one scenario, whose last state it starts from. It fails each node, zone and " +
			"member, replaces every node, restarts each workload, and scales every autoscaler to its maximum.",
		Example: "  landfall drill ./chart --topology nodes.yaml\n  landfall drill cluster/ --only zone,upgrade --save findings/",
		Args:    cobra.MinimumNArgs(1),
		RunE:    d.run,
	}
	d.cluster.add(cmd)
	d.manifests.add(cmd)
	d.output.add(cmd)
	d.accept.add(cmd, "findings")
	flags := cmd.Flags()
	flags.Lookup("verbose").Usage = "show every finding in full, and the steps that set the clusters up"
	flags.StringSliceVar(&d.only, "only", nil, "run only these `drills`: "+joined(result.AllDrills()))
	flags.StringVar(&d.failOn, "fail-on", string(result.Blocked), "the mildest `severity` that fails the run: "+joined(result.Harms()))
	flags.StringVar(&d.save, "save", "", "write each finding to the `folder`, as a scenario that fails while it stands")
	flags.StringVar(&d.shard, "shard", "", "run part `I/N` of the targets, counted from 1")
	flags.IntVar(&d.outcomes, "outcomes", 0, "the most layouts to try, and the most outcomes of each drill of each (default: by size)")
	flags.BoolVar(&d.exhaustive, "exhaustive", false, "give no verdict (exit 3) if a drill's outcomes were only sampled")
	return cmd
}

func joined[T ~string](words []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ", ")
}

func (d *drillCommand) options(cmd *cobra.Command) (options drill.Options, err error) {
	options = drill.Options{FailOn: result.Harm(d.failOn), Outcomes: d.outcomes}
	if d.outcomes < 1 && cmd.Flags().Changed("outcomes") {
		return options, errors.New("--outcomes must be at least 1")
	}
	if !slices.Contains(result.Harms(), options.FailOn) {
		return options, fmt.Errorf("--fail-on %s: write one of %s", d.failOn, joined(result.Harms()))
	}
	if len(d.only) == 0 && cmd.Flags().Changed("only") {
		return options, errors.New("--only names no drill")
	}
	for _, name := range d.only {
		if !slices.Contains(result.AllDrills(), result.Drill(name)) {
			return options, fmt.Errorf("--only %s: the drills are %s", name, joined(result.AllDrills()))
		}
		options.Only = append(options.Only, result.Drill(name))
	}
	if d.shard != "" {
		index, total, err := parseShard(d.shard)
		if err != nil {
			return options, err
		}
		options.Shard = &result.Shard{Index: index, Total: total}
	}
	return options, nil
}

func (d *drillCommand) run(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	options, err := d.options(cmd)
	if err != nil {
		return usageError(err)
	}
	terminal, err := d.output.open(d.app)
	if err != nil {
		return err
	}
	accepted, err := d.accept.read()
	if err != nil {
		return err
	}
	plan, err := interruptibly(ctx, func() (*explain.Plan, error) { return d.plan(cmd, paths) })
	if err != nil {
		return err
	}
	err = d.output.spare(append(d.output.filesOf(plan.Scenario), d.accept.file)...)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(d.save); len(entries) > 0 {
		return usageError(fmt.Errorf("--save %s: the folder is not empty; choose another", d.save))
	}
	settings, err := d.cluster.options(d.app)
	if err != nil {
		return err
	}
	// Asking about every workload after every drill would cost more than the drills.
	settings.Causes = false
	runner, err := run.NewRunner(settings)
	if err != nil {
		return err
	}
	defer d.close(runner)
	options.Progress = terminal.Progress
	report, err := drill.Run(ctx, runner, plan.Scenario, options)
	terminal.Status("")
	if err != nil {
		return err
	}
	start := &report.Scenarios[0]
	if d.exhaustive && start.Status == result.Passed && slices.ContainsFunc(report.Drills.Ran, func(ran result.Ran) bool { return !ran.Outcomes.Complete }) {
		start.Status, start.Problem = result.Errored, &result.Problem{Message: "--exhaustive: some drills have more outcomes than were tried. Raise --outcomes"}
	}
	var unwritten error
	if accepted != nil {
		unwritten = accepted.AcceptFindings(report.Run, d.accept.all && start.Problem == nil)
	}
	if d.save != "" {
		unwritten = errors.Join(unwritten, d.write(plan, report))
	}
	if err := d.output.finish(d.app, terminal, report.Run); unwritten == nil {
		return err
	}
	return unwritten
}

// plan has only a scenario if that is what the paths hold.
func (d *drillCommand) plan(cmd *cobra.Command, paths []string) (*explain.Plan, error) {
	if !holdsScenario(paths) {
		if at := slices.Index(paths, "-"); at >= 0 {
			paths[at] = "/dev/stdin"
		}
		return d.manifests.plan("drill", paths)
	}
	for _, name := range []string{"topology", "namespace", "values", "set", "release", "repo", "chart-version"} {
		if cmd.Flags().Changed(name) {
			return nil, usageError(fmt.Errorf("--%s is for manifests; a scenario says that itself", name))
		}
	}
	input := d.manifests.Options
	input.AllowNoExpectation = true
	all, err := scenario.Load(paths, input)
	if err != nil {
		return nil, err
	}
	if len(all) != 1 || all[0].Driver != nil {
		return nil, usageError(fmt.Errorf("drill starts from one scenario, and found %d; name a file that has one", len(all)))
	}
	return &explain.Plan{Scenario: all[0]}, nil
}

// holdsScenario looks at the files that are named, and at those directly in the folders.
func holdsScenario(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			entries, _ := os.ReadDir(path)
			return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return scenario.IsScenarioFile(entry.Name()) })
		}
		roots, _ := manifest.ReadFile(path) // whoever reads it for good will say what is wrong
		return slices.ContainsFunc(roots, func(root manifest.Node) bool {
			kind, found := root.Field("kind")
			return found && kind.Value.Value == "Scenario"
		})
	})
}

func (d *drillCommand) write(plan *explain.Plan, report *drill.Report) error {
	files, err := report.Files(d.save, func(name, description string, steps []scenariofile.Step) ([]byte, error) {
		if plan.Scenario.Source.Line > 0 {
			return scenariofile.Extend(plan.Scenario, d.save, name, description, steps)
		}
		file := plan.File(d.save, report.Scenarios[0].Assumed)
		file.Name, file.Description, file.Steps = name, description, append(file.Steps, steps...)
		return file.Marshal(), nil
	})
	if err != nil {
		return err
	}
	return scenariofile.Create(files)
}
