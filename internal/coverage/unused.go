package coverage

import (
	"path/filepath"
	"slices"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// UnusedFixtures lists the manifests and topologies in and below the paths that no scenario reads.
func UnusedFixtures(paths []string, scenarios []*scenario.Scenario) ([]string, error) {
	found, err := scenario.Find(paths, manifest.IsManifest)
	used := map[string]bool{}
	for _, s := range scenarios {
		for _, file := range s.Files {
			used[identity(file)] = true
		}
	}
	return slices.DeleteFunc(found.Files, func(file string) bool { return used[identity(file)] || !isFixture(file) }), err
}

func identity(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return manifest.Absolute(path)
}

// isFixture passes over other YAML, such as a chart's values or a report.
func isFixture(file string) bool {
	roots, _ := manifest.ReadFile(file)
	return slices.ContainsFunc(roots, func(root manifest.Node) bool {
		_, versioned := root.Field("apiVersion")
		kind, ok := root.Field("kind")
		return versioned && ok && kind.Value.Value != "Scenario"
	})
}
