package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explain"
	"github.com/landfall/landfall/internal/run"
)

// optionFlags are [clusterFlags], or the [matrixFlags] of a command that needs a single version.
type optionFlags interface {
	options(a *app) (engine.Options, error)
}

// clusterFlags say what to run on.
type clusterFlags struct {
	provider   string
	versions   clusters.Versions
	timeout    time.Duration
	nodeImage  string
	loadImages []string
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "embedded", "where clusters run: embedded or kind")
	flags.StringVar(&f.versions.Kubernetes, "kubernetes", "", "Kubernetes `version`, or a folder of binaries (default: the topology's, or "+components.DefaultKubernetes+")")
	flags.StringVar(&f.versions.Kyverno, "kyverno", "", "Kyverno `version`, or a folder of binaries (default: the topology's, or "+components.DefaultKyverno+")")
	flags.StringVar(&f.versions.Karmada, "karmada", "", "Karmada `version`, or a folder of binaries (default: the topology's, or "+components.DefaultKarmada+")")
	flags.StringVar(&f.nodeImage, "node-image", "", "kind's node `image` (default: the published one for the version of Kubernetes)")
	flags.StringArrayVar(&f.loadImages, "load-image", nil, "copy a local `image` into kind's nodes (repeatable)")
	flags.DurationVar(&f.timeout, "timeout", engine.DefaultTimeout, "how long one step may take to settle")
}

func (f *clusterFlags) options(a *app) (engine.Options, error) {
	if f.timeout <= 0 {
		return engine.Options{}, usageError(errors.New("--timeout must be positive"))
	}
	for _, version := range []string{f.versions.Kubernetes, f.versions.Kyverno, f.versions.Karmada} {
		if err := components.CheckVersion(version); err != nil {
			return engine.Options{}, usageError(err)
		}
	}
	provider, err := a.provider(f)
	return engine.Options{Provider: provider, Versions: f.versions, Timeout: f.timeout, Causes: a.drawn}, err
}

// inputFlags say how files are read.
type inputFlags struct{ scenario.Options }

func (f *inputFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.AllowOutside, "allow-outside", false, "accept fixtures that make a controller call an outside address")
}

// suiteFlags say which scenarios to run, and how many at once.
type suiteFlags struct {
	inputFlags
	selector, name, shard      string
	parallel, repeat, outcomes int
	exhaustive                 bool
}

func (f *suiteFlags) add(cmd *cobra.Command) {
	f.inputFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.selector, "selector", "l", "", "run only scenarios whose labels match the `selector`")
	flags.StringVar(&f.name, "run", "", "run only scenarios whose name matches the `regexp`")
	flags.StringVar(&f.shard, "shard", "", "run part `I/N` of the scenarios, counted from 1")
	flags.IntVar(&f.parallel, "parallel", 0, "scenarios to run at once, each on clusters of its own (default: by the number of cores)")
	flags.IntVar(&f.outcomes, "outcomes", 0, "the most outcomes to try of each scenario (default: 64, and fewer for a large scenario)")
	flags.BoolVar(&f.exhaustive, "exhaustive", false, "give no verdict (exit 3) on a scenario whose outcomes were only sampled")
	flags.IntVar(&f.repeat, "repeat", 1, "run each scenario this many times")
}

// options says how to run the scenarios.
func (f *suiteFlags) options() run.Options {
	return run.Options{Parallel: f.parallel, Repeat: f.repeat, Outcomes: f.outcomes, Exhaustive: f.exhaustive}
}

// load reads and selects scenarios. Only a shard may be empty.
func (f *suiteFlags) load(cmd *cobra.Command, paths []string) ([]*scenario.Scenario, *result.Shard, error) {
	if f.repeat < 1 || f.parallel < 1 && cmd.Flags().Changed("parallel") || f.outcomes < 1 && cmd.Flags().Changed("outcomes") {
		return nil, nil, usageError(errors.New("--repeat, --parallel and --outcomes must be at least 1"))
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return nil, nil, usageError(fmt.Errorf("--selector: %w", err))
	}
	name, err := regexp.Compile(f.name)
	if err != nil {
		return nil, nil, usageError(fmt.Errorf("--run: %w", err))
	}
	all, err := interruptibly(cmd.Context(), func() ([]*scenario.Scenario, error) { return scenario.Load(orHere(paths), f.Options) })
	if err != nil {
		return nil, nil, err
	}
	chosen := run.Select(all, selector, name)
	if len(chosen) == 0 {
		return nil, nil, usageError(fmt.Errorf("none of the %d scenarios matches --selector and --run", len(all)))
	}
	if f.shard == "" {
		return chosen, nil, nil
	}
	index, total, err := parseShard(f.shard)
	if err != nil {
		return nil, nil, usageError(err)
	}
	part, shard := run.Shard(chosen, index, total)
	return part, shard, nil
}

func parseShard(text string) (index, total int, err error) {
	first, second, _ := strings.Cut(text, "/")
	index, _ = strconv.Atoi(first)
	total, _ = strconv.Atoi(second)
	if index < 1 || index > total {
		return 0, 0, fmt.Errorf("--shard %s: write I/N, with I from 1 to N", text)
	}
	return index, total, nil
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// manifestFlags say how to apply manifests that have no scenario.
type manifestFlags struct {
	inputFlags
	topology, namespace string
	chart               explain.ChartOptions
}

func (f *manifestFlags) add(cmd *cobra.Command) {
	f.inputFlags.add(cmd)
	cmd.Flags().StringVar(&f.topology, "topology", "", "the `file` of kind Topology to run on (default: one node in each of three zones)")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the namespace of objects that name none")
	cmd.Flags().StringArrayVarP(&f.chart.ValuesFiles, "values", "f", nil, "a values `file` for the last chart (repeatable)")
	cmd.Flags().StringArrayVar(&f.chart.Set, "set", nil, "`key=value` for the last chart, as for helm (repeatable)")
	cmd.Flags().StringVar(&f.chart.Release, "release", "", "the `name` of the last chart's release (default: the chart's)")
	cmd.Flags().StringVar(&f.chart.Repo, "repo", "", "the `URL` of the repository in which the last FILE names a chart")
	cmd.Flags().StringVar(&f.chart.Version, "chart-version", "", "the exact `version` of a chart that is fetched")
}

// thoroughRunner gathers the scheduler's evidence on every Pod.
func (a *app) thoroughRunner(flags optionFlags) (*run.Runner, error) {
	options, err := flags.options(a)
	if err != nil {
		return nil, err
	}
	options.Thorough = true
	return run.NewRunner(options)
}

func (f *manifestFlags) plan(name string, paths []string) (*explain.Plan, error) {
	return explain.NewPlan(name, explain.Manifests{
		Paths: paths, TopologyFile: f.topology, Namespace: f.namespace, Chart: f.chart, Input: f.Options,
	})
}
