// Package explain makes a scenario of manifests that have none.
package explain

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/scenariofile"
)

// Manifests are files, folders, kustomizations and charts, and how to apply them.
type Manifests struct {
	Paths []string
	// TopologyFile is empty for one node in each of three zones.
	TopologyFile string
	// Namespace is for objects that name none.
	Namespace string
	// Chart is for the last chart among the paths.
	Chart ChartOptions
	Input scenario.Options
}

// ChartOptions are the flags that helm install has.
type ChartOptions struct {
	ValuesFiles, Set       []string
	Release, Repo, Version string
}

func (o ChartOptions) isZero() bool {
	return len(o.ValuesFiles)+len(o.Set) == 0 && o.Release+o.Repo+o.Version == ""
}

// Plan is a scenario of one step that applies manifests and expects nothing. It may make every
// assumption, and its result says which it needed.
type Plan struct {
	Scenario  *scenario.Scenario
	manifests Manifests
	// chart is the path that the chart options are for, and set the values that --set gives it.
	chart string
	set   manifest.Values
	// assumes is what the topology assumes by itself.
	assumes []clusters.Assumption
}

// NewPlan reads and checks the manifests.
func NewPlan(name string, m Manifests) (*Plan, error) {
	m.Input.AllowNoExpectation = true
	p := &Plan{manifests: m}
	chartReader, err := p.chartReader()
	if err != nil {
		var errs scenario.Errors
		errs.Add(result.Position{}, err)
		return nil, errs
	}
	readerOf := func(path string) manifest.Reader {
		if path == p.chart {
			return chartReader
		}
		return manifest.Reader{Namespace: m.Namespace}
	}
	// What may call outside depends on the topology, and is checked with it.
	objects, notes, err := scenario.ReadObjects(readerOf, m.Paths, scenario.Options{AllowOutside: true})
	if err != nil {
		return nil, err
	}
	topology := defaultTopology(objects)
	if m.TopologyFile != "" {
		topology, err = scenario.LoadTopology(m.TopologyFile)
		if err != nil {
			return nil, err
		}
	}
	p.assumes, topology.Assume = topology.Assume, clusters.Assumptions()
	p.Scenario = &scenario.Scenario{
		Name: name, Source: result.Position{File: m.TopologyFile}, Topology: topology, Notes: notes,
		Steps: []scenario.Step{{Namespace: m.Namespace, AllowOutside: m.Input.AllowOutside, Action: scenario.Apply{Objects: objects}}},
	}
	return p, scenario.Validate(p.Scenario, m.Input)
}

func (p *Plan) chartReader() (manifest.Reader, error) {
	options := p.manifests.Chart
	reader := manifest.Reader{Namespace: p.manifests.Namespace, Release: options.Release, Repo: options.Repo, Version: options.Version}
	if options.isZero() {
		return reader, nil
	}
	for _, path := range p.manifests.Paths {
		if options.Repo != "" || manifest.IsAddress(path) || manifest.IsChart(path) {
			p.chart = path
		}
	}
	if p.chart == "" {
		return reader, errors.New("-f, --set, --release and --chart-version are for a chart, and no FILE is one")
	}
	if options.Version != "" && options.Repo == "" && !manifest.IsAddress(p.chart) {
		return reader, errors.New("--chart-version is for a chart in a repository or a registry; add --repo, or leave it out")
	}
	var err error
	reader.Values, p.set, err = manifest.MergeValues(options.ValuesFiles, options.Set)
	return reader, err
}

// File is the plan as a scenario file in the given folder would have it, with the assumptions that a
// run of the plan has needed.
func (p *Plan) File(folder string, needed []result.Assumption) scenariofile.Scenario {
	relative := func(path string) string {
		// A link that is named stays one.
		absolute := manifest.Absolute(path)
		near, err := filepath.Rel(resolved(folder), filepath.Join(resolved(filepath.Dir(absolute)), filepath.Base(absolute)))
		if err != nil || path == "" || manifest.IsAddress(path) {
			return path
		}
		return near
	}
	step := scenariofile.Step{Namespace: p.manifests.Namespace}
	for _, path := range p.manifests.Paths {
		fixture := scenariofile.Fixture{Path: relative(path)}
		if path == p.chart {
			fixture = scenariofile.Fixture{Inline: p.chartEntry(relative)}
		}
		step.Apply = append(step.Apply, fixture)
	}
	file := scenariofile.Scenario{
		Name: p.Scenario.Name, TopologyFile: relative(p.manifests.TopologyFile), Topology: p.Scenario.Topology, Steps: []scenariofile.Step{step},
	}
	file.Topology.Assume = nil
	for _, assumption := range needed {
		name := clusters.Assumption(assumption.Name)
		switch {
		case file.TopologyFile == "":
			file.Topology.Assume = append(file.Topology.Assume, name)
		case !slices.Contains(p.assumes, name):
			file.Assume = append(file.Assume, assumption.Name)
		}
	}
	return file
}

// resolved follows the links above a path, which need not exist, so that ".." leads where it seems to.
func resolved(path string) string {
	path = manifest.Absolute(path)
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func (p *Plan) chartEntry(relative func(string) string) json.RawMessage {
	options := p.manifests.Chart
	entry := struct {
		Chart   string `json:"chart"`
		Repo    string `json:"repo,omitempty"`
		Version string `json:"version,omitempty"`
		Release string `json:"release,omitempty"`
		Values  []any  `json:"values,omitempty"`
	}{Chart: p.chart, Repo: options.Repo, Version: options.Version, Release: options.Release}
	if options.Repo == "" {
		entry.Chart = relative(p.chart)
	}
	for _, file := range options.ValuesFiles {
		entry.Values = append(entry.Values, relative(file))
	}
	if len(p.set) > 0 {
		entry.Values = append(entry.Values, p.set)
	}
	// Values are what JSON has.
	data, _ := json.Marshal(entry)
	return data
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
