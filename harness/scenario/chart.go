package scenario

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/manifest"
)

// chartFields is an entry of apply that says how to install a chart.
type chartFields struct {
	Chart   string      `key:"chart,required" doc:"A chart's folder or archive, its oci:// or .tgz address, or its name in the repo."`
	Values  valuesStack `key:"values" doc:"A values file, values written in place, or a list of them. Later ones win."`
	Release string      `key:"release" doc:"The release's name. By default the chart's."`
	Repo    string      `key:"repo" doc:"The address of the repository to fetch the chart from, once."`
	Version string      `key:"version" doc:"The exact version of a chart in a repository or a registry."`
}

type (
	// valuesLayer is one entry of values, and valuesStack all of them, merged.
	valuesLayer manifest.Values
	valuesStack manifest.Values
	// inlineValues is any map.
	inlineValues struct{}
)

func chartShape() shape {
	s := from((*decoder).chartFixture)
	s.lead = "chart"
	return s
}

func (d *decoder) chartFixture(node manifest.Node, fields chartFields) (fixture, error) {
	reader := manifest.Reader{
		Namespace: d.namespace, Release: fields.Release, Values: manifest.Values(fields.Values), Repo: fields.Repo, Version: fields.Version,
	}
	path := fields.Chart
	if fields.Repo == "" && !manifest.IsAddress(path) {
		path = beside(node, path)
		if fields.Version != "" {
			return nil, errors.New("version is for a chart in a repository or a registry; add repo, or leave it out")
		}
		if !manifest.IsChart(path) {
			return nil, fmt.Errorf("%s is neither a folder with a Chart.yaml nor a .tgz archive; for a chart in a repository, add repo", path)
		}
	}
	set, err := d.files.Fixture(reader, path)
	return d.keep(set), err
}

func (d *decoder) valuesAt(node manifest.Node, path string) (valuesLayer, error) {
	path = beside(node, path)
	d.read.Files = append(d.read.Files, manifest.Absolute(path))
	values, err := d.files.Values(path)
	return valuesLayer(values), err
}

func valuesInPlace(_ *decoder, node manifest.Node, _ inlineValues) (valuesLayer, error) {
	values, err := node.Values()
	return valuesLayer(values), err
}

func stackValues(layers []valuesLayer) valuesStack {
	var values manifest.Values
	for _, layer := range layers {
		values = values.With(manifest.Values(layer))
	}
	return valuesStack(values)
}
