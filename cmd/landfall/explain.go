package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/reports"
)

// manifestFlags say how to apply manifests that have no scenario.
type manifestFlags struct {
	inputFlags
	topology, namespace string
}

func (f *manifestFlags) add(cmd *cobra.Command) {
	f.inputFlags.add(cmd)
	cmd.Flags().StringVar(&f.topology, "topology", "", "the `file` of kind Topology to run on (default: one node in each of three zones)")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the namespace of objects that name none")
}

// plan is a scenario of one step that expects nothing. It begins with the namespaces that the
// manifests use and do not make, as a real cluster would have them already.
func (f *manifestFlags) plan(name string, paths []string) (s *scenario.Scenario, missing []string, err error) {
	f.AllowNoExpectation = true
	objects, notes, err := scenario.LoadObjects(paths, f.Options)
	if err != nil {
		return nil, nil, err
	}
	topology := defaultTopology(objects)
	if f.topology != "" {
		if topology, err = scenario.LoadTopology(f.topology); err != nil {
			return nil, nil, err
		}
	}
	missing = missingNamespaces(objects, f.namespace)
	var namespaces []scenario.Object
	for _, namespace := range missing {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
		object.SetName(namespace)
		namespaces = append(namespaces, scenario.Object{Unstructured: object})
	}
	s = &scenario.Scenario{
		Name: name, Source: result.Position{File: f.topology}, Topology: topology, Notes: notes,
		Steps: []scenario.Step{{Namespace: f.namespace, Action: scenario.Apply{Objects: append(namespaces, objects...)}}},
	}
	return s, missing, scenario.Validate(s, f.Options)
}

func defaultTopology(objects []scenario.Object) clusters.Topology {
	var topology clusters.Topology
	for _, zone := range []string{"a", "b", "c"} {
		topology.Nodes = append(topology.Nodes, clusters.NodeGroup{Name: "node-" + zone, Labels: map[string]string{corev1.LabelTopologyZone: zone}})
	}
	if slices.ContainsFunc(objects, func(o scenario.Object) bool { return strings.HasSuffix(o.GroupVersionKind().Group, "kyverno.io") }) {
		topology.Kyverno = &clusters.Kyverno{}
	}
	return topology
}

func missingNamespaces(objects []scenario.Object, fallback string) (missing []string) {
	present := map[string]bool{"": true, "default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	for _, object := range objects {
		if object.GetKind() == "Namespace" {
			present[object.GetName()] = true
		}
	}
	for _, object := range objects {
		if namespace := cmp.Or(object.GetNamespace(), fallback); !present[namespace] {
			present[namespace], missing = true, append(missing, namespace)
		}
	}
	return missing
}

type explainCommand struct {
	*app
	cluster   clusterFlags
	manifests manifestFlags
	output    outputFlags
}

func newExplainCommand(a *app) *cobra.Command {
	e := &explainCommand{app: a}
	cmd := &cobra.Command{
		Use:   "explain FILE... [--topology FILE]",
		Short: "Show where manifests land, and why",
		Long: "Applies files, folders and kustomizations in order, with no scenario. For each workload it shows its admission, " +
			"the members that it reaches, and why each node was eligible or not. A FILE of - is standard input.",
		Example: "  landfall explain policy.yaml app.yaml --topology nodes.yaml\n  helm template ./chart | landfall explain -",
		Args:    cobra.MinimumNArgs(1),
		RunE:    e.run,
	}
	e.cluster.add(cmd)
	e.manifests.add(cmd)
	e.output.add(cmd)
	return cmd
}

func (e *explainCommand) run(cmd *cobra.Command, paths []string) error {
	terminal, err := e.output.open(e.app)
	if err != nil {
		return err
	}
	if at := slices.Index(paths, "-"); at >= 0 {
		paths[at] = "/dev/stdin"
	}
	s, _, err := e.manifests.plan("explain", paths)
	if err != nil {
		return err
	}
	runner, err := e.thoroughRunner(&e.cluster)
	if err != nil {
		return err
	}
	defer e.close(runner)
	run, err := runner.Run(cmd.Context(), []*scenario.Scenario{s}, run.Options{})
	terminal.Status("")
	if err != nil {
		return err
	}
	outcome := &run.Scenarios[0]
	if outcome.Problem != nil {
		if outcome.Status != result.BadInput {
			outcome.Status = result.Errored
		}
		return e.output.finish(e.app, terminal, run)
	}
	// A refusal is an answer here, and no failure.
	outcome.Status, outcome.Steps[0].Checks = result.Passed, nil
	for _, note := range outcome.Notes {
		_, _ = fmt.Fprintf(e.stderr, "%s\n", reports.Printable(note.Source.String()+": "+note.Message))
	}
	problems := []error{reports.Explain(e.stdout, outcome.Steps[0].Observation)}
	for _, path := range e.output.reports {
		problems = append(problems, reports.WriteFile(path, run))
	}
	return errors.Join(problems...)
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
