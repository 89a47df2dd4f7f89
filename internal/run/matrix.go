package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
)

// Batch is scenarios, and what to run them on.
type Batch struct {
	Options   engine.Options
	Scenarios []*scenario.Scenario
}

// Matrix is a batch for each combination of versions that some scenario needs.
type Matrix []Batch

// Leftovers hears what outlives a batch: the clusters that [Options.Keep] spared, which it must
// close, and a failure to stop the others. Either may be nil.
type Leftovers func(kept *engine.Engine, err error)

// NewMatrix gives each scenario to each combination once, by the components that it uses.
func NewMatrix(
	ctx context.Context, store *components.Store, options engine.Options, combinations []clusters.Versions, scenarios []*scenario.Scenario,
) (Matrix, error) {
	if len(combinations) == 1 || len(scenarios) == 0 {
		options.Versions = combinations[0]
		return Matrix{{options, scenarios}}, nil
	}
	var m Matrix
	planned := map[*scenario.Scenario][]string{}
	for _, options.Versions = range combinations {
		b := Batch{Options: options}
		for _, s := range scenarios {
			programs, err := Programs(ctx, store, options, s.Topology)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(planned[s], programs) {
				planned[s], b.Scenarios = append(planned[s], programs), append(b.Scenarios, s)
			}
		}
		if len(b.Scenarios) > 0 {
			m = append(m, b)
		}
	}
	return m, nil
}

// Programs names all that a topology would run on, in a way that is equal for equal programs.
func Programs(ctx context.Context, store *components.Store, options engine.Options, topology clusters.Topology) (string, error) {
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

// Size counts the executions.
func (m Matrix) Size() (executions int) {
	for _, b := range m {
		executions += len(b.Scenarios)
	}
	return executions
}

// Prepare fetches every program, so that a bad version costs no run.
func (m Matrix) Prepare(ctx context.Context) error {
	for _, b := range m {
		runner, err := NewRunner(b.Options)
		if err != nil {
			return err
		}
		if err := runner.Prepare(ctx, b.Scenarios); err != nil {
			return err
		}
	}
	return nil
}

// Run takes one combination at a time, and returns one result for all.
func (m Matrix) Run(ctx context.Context, options Options, leftovers Leftovers) (*result.Run, error) {
	if len(m) == 1 {
		return m[0].Run(ctx, options, leftovers)
	}
	if err := m.Prepare(ctx); err != nil {
		return nil, err
	}
	whole := NewResult()
	for _, b := range m {
		part, err := b.Run(ctx, options, leftovers)
		if err != nil {
			return nil, err
		}
		whole.Scenarios = append(whole.Scenarios, part.Scenarios...)
	}
	whole.Duration, whole.Interrupted = time.Since(whole.Started), ctx.Err() != nil
	return whole, nil
}

// NewResult is that of a run which starts now.
func NewResult() *result.Run {
	return &result.Run{Format: result.FormatVersion, Landfall: Version(), Started: time.Now().UTC(), Scenarios: []result.Scenario{}}
}

// Run leaves no cluster behind but the one that is kept.
func (b Batch) Run(ctx context.Context, options Options, leftovers Leftovers) (*result.Run, error) {
	b.Options.Events = options.Keep
	runner, err := NewRunner(b.Options)
	if err != nil {
		return nil, err
	}
	var kept *engine.Engine
	ran, err := runner.Run(ctx, b.Scenarios, options)
	if err == nil && options.Keep && !ran.Interrupted {
		kept = runner.Kept()
	}
	leftovers(kept, runner.Close())
	return ran, err
}
