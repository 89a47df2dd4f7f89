package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/kyvernotest"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/reports"
)

func newLintCommand(a *app) *cobra.Command {
	input := inputFlags{kyvernotest.Enable(scenario.Options{})}
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check scenarios, topologies and fixtures, without a cluster",
		Long:  "Checks scenarios with all that they refer to, and files of kind Topology, named outright or found in folders.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			_, err := interruptibly(cmd.Context(), func() (struct{}, error) { return struct{}{}, a.lint(orHere(paths), input.Options) })
			return err
		},
	}
	input.add(cmd)
	return cmd
}

func (a *app) lint(paths []string, options scenario.Options) error {
	var errs scenario.Errors
	found, err := scenario.Find(paths, manifest.IsManifest)
	errs.Add(result.Position{}, err)
	var files []string
	topologies := 0
	for _, file := range found.Files {
		named := slices.ContainsFunc(paths, func(path string) bool { return manifest.Absolute(path) == manifest.Absolute(file) })
		kind := "Scenario"
		if !options.Wants(file) {
			kind, err = ownKind(file)
			errs.Add(result.Position{}, err)
		}
		switch {
		case kind == "Topology":
			topologies++
			errs.Add(result.Position{File: file, Line: 1}, lintTopology(file, options))
		case named || options.Wants(file):
			files = append(files, file)
		case kind == "Scenario":
			_, _ = fmt.Fprintln(a.stderr, reports.Printable(file)+": note: no search finds this scenario, as its name does not end in .scenario.yaml")
		}
	}
	// With nothing found, Load has the words for it.
	if len(files)+topologies+len(errs) == 0 {
		files = paths
	}
	var scenarios []*scenario.Scenario
	if len(files) > 0 {
		scenarios, err = scenario.Load(files, options)
		errs.Add(result.Position{}, err)
	}
	if len(errs) > 0 {
		return errs.Err()
	}
	_, err = fmt.Fprintf(a.stdout, "no problems in %s and %s\n", counted(len(scenarios), "scenario"), counted(topologies, "topology file"))
	return err
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ownKind is the kind of a file in one of Landfall's formats. Any other file has none, and need
// not be YAML at all: a folder may hold templates.
func ownKind(file string) (string, error) {
	group, _, _ := strings.Cut(scenario.APIVersion, "/")
	roots, err := manifest.ReadFile(file)
	if err != nil {
		if data, _ := os.ReadFile(file); !bytes.Contains(data, []byte(group+"/")) {
			return "", nil
		}
		return "", err
	}
	for _, root := range roots {
		version, versioned := root.Field("apiVersion")
		if kind, ok := root.Field("kind"); ok && (!versioned || strings.HasPrefix(version.Value.Value, "landfall")) {
			return kind.Value.Value, nil
		}
	}
	return "", nil
}

func lintTopology(file string, options scenario.Options) error {
	topology, err := scenario.LoadTopology(file)
	if err != nil {
		return err
	}
	options.AllowNoExpectation = true
	return scenario.Validate(&scenario.Scenario{Name: "lint", Source: result.Position{File: file, Line: 1}, Topology: topology}, options)
}
