package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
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

func (f *matrixFlags) plan(ctx context.Context, a *app, scenarios []*scenario.Scenario) (run.Matrix, error) {
	options, err := f.clusterFlags.options(a)
	if err != nil {
		return nil, err
	}
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	return run.NewMatrix(ctx, store, options, f.combinations(), scenarios)
}
