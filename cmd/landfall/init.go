package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explain"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/record"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/scenariofile"
	"github.com/landfall/landfall/reports"
)

// schemaFile is hidden, so that a folder of fixtures can hold it.
const (
	schemaFile    = ".landfall.schema.json"
	schemaComment = "# yaml-language-server: $schema=" + schemaFile + "\n"
)

type initCommand struct {
	*app
	cluster   clusterFlags
	manifests manifestFlags
	path      string
	outcomes  uint
}

func newInitCommand(a *app) *cobra.Command {
	c := &initCommand{app: a}
	cmd := &cobra.Command{
		Use:   "init [FILE...]",
		Short: "Write a first scenario, or record one from manifests",
		Long: "With no FILE, writes a small example that passes. With files, folders, kustomizations or charts, applies them " +
			"and writes a scenario that expects what happened. It never overwrites a file.",
		Example: "  landfall init\n  landfall init policy.yaml app.yaml --topology nodes.yaml",
		RunE:    c.run,
	}
	c.cluster.add(cmd)
	c.manifests.add(cmd)
	cmd.Flags().UintVar(&c.outcomes, "outcomes", 0, "the most outcomes to try (default: 64, and fewer for large manifests)")
	cmd.Flags().StringVarP(&c.path, "output", "o", "", "the scenario `file` to write (default: NAME.scenario.yaml, after the last FILE)")
	return cmd
}

func (c *initCommand) run(cmd *cobra.Command, paths []string) error {
	if c.path == "" {
		c.path = nameAfter(paths) + ".scenario.yaml"
	}
	if !scenario.IsScenarioFile(c.path) {
		return usageError(fmt.Errorf("--output %s: the name must end in .scenario.yaml, or no search of a folder would find it", c.path))
	}
	folder := filepath.Dir(c.path)
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(c.path), filepath.Ext(c.path)), ".scenario")
	written, files := []string{c.path}, map[string][]byte{}
	if len(paths) == 0 {
		if c.manifests.topology != "" || c.manifests.namespace != "" {
			return usageError(errors.New("--topology and --namespace need manifests to record"))
		}
		web, nodes := filepath.Join(folder, "web.yaml"), filepath.Join(folder, "nodes.yaml")
		written = append(written, web, nodes)
		files = map[string][]byte{
			c.path: fmt.Appendf(nil, schemaComment+exampleScenario, scenariofile.Quote(name)),
			web:    []byte(exampleWorkload),
			nodes:  []byte(schemaComment + exampleTopology),
		}
	}
	for _, path := range written {
		if _, err := os.Lstat(path); err == nil {
			return usageError(fmt.Errorf("%s exists, and init overwrites nothing; choose another place with --output", path))
		}
	}
	if len(paths) > 0 {
		var err error
		if files[c.path], err = c.record(cmd, name, paths); err != nil {
			return err
		}
	}
	if err := scenariofile.Create(files); err != nil {
		return usageError(err)
	}
	for _, path := range written {
		_, _ = fmt.Fprintln(c.stdout, "wrote", reports.Printable(path))
	}
	err := scenariofile.Create(map[string][]byte{filepath.Join(folder, schemaFile): scenario.Schema()})
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return usageError(err)
	}
	_, err = fmt.Fprintln(c.stdout, "run it with: landfall test", reports.Printable(c.path))
	return err
}

func nameAfter(paths []string) string {
	if len(paths) == 0 {
		return "example"
	}
	last := manifest.Absolute(paths[len(paths)-1])
	if manifest.IsAddress(paths[len(paths)-1]) {
		name, _, _ := strings.Cut(strings.NewReplacer("@", ":", "?", ":").Replace(filepath.Base(last)), ":")
		last = name
	}
	if strings.HasPrefix(strings.ToLower(filepath.Base(last)), "kustomization") || filepath.Base(last) == "Chart.yaml" {
		last = filepath.Dir(last)
	}
	return cmp.Or(strings.Trim(strings.TrimSuffix(filepath.Base(last), filepath.Ext(last)), "./"), "recorded")
}

// assumptionsOf runs the plan, and says what it had to assume.
func (c *initCommand) assumptionsOf(cmd *cobra.Command, runner *run.Runner, plan *explain.Plan) ([]result.Assumption, error) {
	trial, err := runner.Run(cmd.Context(), []*scenario.Scenario{plan.Scenario}, run.Options{Outcomes: 1})
	if err != nil {
		return nil, err
	}
	outcome := trial.Scenarios[0]
	if outcome.Problem == nil {
		return outcome.Assumed, nil
	}
	// The next run reports the problem, and must get as far.
	var all []result.Assumption
	for _, assumption := range plan.Scenario.Topology.Assume {
		all = append(all, result.Assumption{Name: string(assumption)})
	}
	return all, nil
}

func (c *initCommand) record(cmd *cobra.Command, name string, paths []string) ([]byte, error) {
	var output outputFlags
	terminal, err := output.open(c.app)
	if err != nil {
		return nil, err
	}
	c.manifests.AllowNoExpectation = true
	plan, err := interruptibly(cmd.Context(), func() (*explain.Plan, error) { return c.manifests.plan(name, paths) })
	if err != nil {
		return nil, err
	}
	runner, err := c.thoroughRunner(&c.cluster)
	if err != nil {
		return nil, err
	}
	defer c.close(runner)
	needed, err := c.assumptionsOf(cmd, runner, plan)
	if err != nil {
		return nil, err
	}
	file := plan.File(filepath.Dir(c.path), needed)
	updater := record.Updater{Runner: runner, Input: c.manifests.Options, Options: run.Options{Outcomes: int(c.outcomes)}}
	draft, err := updater.Record(cmd.Context(), c.path, append([]byte(schemaComment), file.Marshal()...))
	terminal.Status("")
	if err != nil {
		return nil, err
	}
	if len(draft.Changes) == 0 {
		if draft.Outcomes[0].Status == result.Skipped {
			draft.Outcomes[0].Status = result.Errored
		}
		defer c.complain(fmt.Errorf("nothing was recorded, and %s was not written", c.path))
		return nil, output.finish(c.app, terminal, &result.Run{Scenarios: draft.Outcomes})
	}
	for _, assumption := range needed {
		_, _ = fmt.Fprintln(c.stdout, "assumed:", assumption.Name)
	}
	c.printChanges(slices.Concat(draft.Changes, draft.Outcomes[0].Notes), false)
	if outcomes := draft.Outcomes[0].Outcomes; !outcomes.Complete {
		_, _ = fmt.Fprintf(c.stdout, "this holds in a sample of %s, and there are more\n", counted(outcomes.Count, "outcome"))
	}
	return draft.Data, nil
}
