package scenario

import "github.com/landfall/landfall/internal/manifest"

// Edition reads the files of scenarios. It is called from several goroutines.
type Edition interface {
	// Documents reads a scenario, a topology or a scheduler's configuration.
	Documents(path string) ([]manifest.Node, error)
	// Fixture reads manifests or a chart.
	Fixture(reader manifest.Reader, path string) (manifest.Set, error)
	// Values reads a chart's values.
	Values(path string) (manifest.Values, error)
}

// disk is the files as they are.
type disk struct{}

func (disk) Documents(path string) ([]manifest.Node, error) { return manifest.ReadFile(path) }
func (disk) Values(path string) (manifest.Values, error)    { return manifest.ReadValues(path) }

func (disk) Fixture(reader manifest.Reader, path string) (manifest.Set, error) {
	return readFixture(reader, path)
}
