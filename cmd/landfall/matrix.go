package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
)

// versionList is a flag that repeats, and takes versions with commas between them.
type versionList []string

func (l *versionList) String() string { return strings.Join(*l, ",") }
func (*versionList) Type() string     { return "versions" }

func (l *versionList) Set(text string) error {
	versions := []string{text}
	if _, err := os.Stat(text); err != nil {
		versions = strings.Split(text, ",")
	}
	for _, version := range versions {
		if version = strings.TrimSpace(version); version == "" && len(versions) > 1 {
			return errors.New("the list has an empty entry")
		}
		if err := components.CheckVersion(version); err != nil {
			return err
		}
		*l = append(*l, version)
	}
	return nil
}

// matrixFlags are cluster flags with any number of versions of each component.
type matrixFlags struct {
	clusterFlags
	kubernetes, kyverno, karmada versionList
}

func (f *matrixFlags) add(cmd *cobra.Command) {
	f.clusterFlags.add(cmd)
	for name, list := range map[string]*versionList{"kubernetes": &f.kubernetes, "kyverno": &f.kyverno, "karmada": &f.karmada} {
		flag := cmd.Flags().Lookup(name)
		flag.Value, flag.Usage = list, flag.Usage+"; several make a matrix"
	}
}

func (f *matrixFlags) combinations() (all []clusters.Versions) {
	orDefault := func(list versionList) []string {
		if len(list) == 0 {
			return []string{""}
		}
		return list
	}
	for _, kubernetes := range orDefault(f.kubernetes) {
		for _, kyverno := range orDefault(f.kyverno) {
			for _, karmada := range orDefault(f.karmada) {
				all = append(all, clusters.Versions{Kubernetes: kubernetes, Kyverno: kyverno, Karmada: karmada})
			}
		}
	}
	return all
}

// options are for what runs on one version of each component.
func (f *matrixFlags) options(a *app) (engine.Options, error) {
	combinations := f.combinations()
	if len(combinations) > 1 {
		return engine.Options{}, errNoMatrix
	}
	f.versions = combinations[0]
	return f.clusterFlags.options(a)
}

var errNoMatrix = usageError(errors.New("--keep, --update and --watch take one version of each component, not a matrix"))

// batch is scenarios, and what to run them on.
type batch struct {
	options   engine.Options
	scenarios []*scenario.Scenario
}

// matrix is a batch for each combination of versions that some scenario needs.
type matrix []batch

// plan gives each scenario to each combination once, by the components that it uses.
func (f *matrixFlags) plan(ctx context.Context, a *app, scenarios []*scenario.Scenario) (matrix, error) {
	options, err := f.clusterFlags.options(a)
	if err != nil {
		return nil, err
	}
	combinations := f.combinations()
	if len(combinations) == 1 || len(scenarios) == 0 {
		options.Versions = combinations[0]
		return matrix{{options, scenarios}}, nil
	}
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	var m matrix
	planned := map[*scenario.Scenario][]string{}
	for _, options.Versions = range combinations {
		b := batch{options: options}
		for _, s := range scenarios {
			programs, err := programsFor(ctx, store, options, s.Topology)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(planned[s], programs) {
				planned[s], b.scenarios = append(planned[s], programs), append(b.scenarios, s)
			}
		}
		if len(b.scenarios) > 0 {
			m = append(m, b)
		}
	}
	return m, nil
}

// programsFor names all that a topology would run on, in a way that is equal for equal programs.
func programsFor(ctx context.Context, store *components.Store, options engine.Options, topology clusters.Topology) (string, error) {
	names := []string{options.Provider.Name()}
	var failure error
	add := func(component components.Component, chosen, own string) {
		version, err := store.Resolve(ctx, component, cmp.Or(chosen, own))
		if err == nil && components.IsFolder(version) {
			version, err = filepath.EvalSymlinks(version)
		}
		failure = cmp.Or(failure, err)
		if name := fmt.Sprint(component, " ", version); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	add(components.Kubernetes, options.Versions.Kubernetes, topology.Kubernetes.Version)
	if len(topology.Members) > 0 {
		add(components.Karmada, options.Versions.Karmada, topology.Karmada.Version)
	}
	for _, cluster := range topology.ClusterNames() {
		if kyverno := topology.KyvernoOf(cluster); kyverno != nil {
			add(components.Kyverno, options.Versions.Kyverno, kyverno.Version)
		}
	}
	return strings.Join(names, ", "), failure
}

func (m matrix) size() (executions int) {
	for _, b := range m {
		executions += len(b.scenarios)
	}
	return executions
}

// prepare fetches every program, so that a bad version costs no run.
func (m matrix) prepare(ctx context.Context) error {
	for _, b := range m {
		runner, err := run.NewRunner(b.options)
		if err != nil {
			return err
		}
		if err := runner.Prepare(ctx, b.scenarios); err != nil {
			return err
		}
	}
	return nil
}

// run takes one combination at a time, and returns one result for all.
func (m matrix) run(ctx context.Context, a *app, options run.Options) (*result.Run, error) {
	if len(m) == 1 {
		return m[0].run(ctx, a, options)
	}
	if options.Keep {
		return nil, errNoMatrix
	}
	if err := m.prepare(ctx); err != nil {
		return nil, err
	}
	whole := newRun()
	for _, b := range m {
		run, err := b.run(ctx, a, options)
		if err != nil {
			return nil, err
		}
		whole.Scenarios = append(whole.Scenarios, run.Scenarios...)
	}
	whole.Duration, whole.Interrupted = time.Since(whole.Started), ctx.Err() != nil
	return whole, nil
}

func newRun() *result.Run {
	return &result.Run{Format: result.FormatVersion, Landfall: run.Version(), Started: time.Now().UTC(), Scenarios: []result.Scenario{}}
}

// run leaves no cluster behind but the one that is kept.
func (b batch) run(ctx context.Context, a *app, options run.Options) (*result.Run, error) {
	b.options.Events = options.Keep
	runner, err := run.NewRunner(b.options)
	if err != nil {
		return nil, err
	}
	defer a.close(runner)
	run, err := runner.Run(ctx, b.scenarios, options)
	if err == nil && options.Keep && !run.Interrupted {
		a.kept = runner.Kept()
	}
	return run, err
}
