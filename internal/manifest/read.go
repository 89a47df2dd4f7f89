package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
)

// Read is [Reader.Read] with every default.
func Read(path string) (Set, error) { return Reader{}.Read(path) }

// Reader says how charts are installed. It makes no difference to other manifests.
type Reader struct {
	// Namespace is the release's. Empty means "default".
	Namespace string
	// Release is the release's name. Empty means the chart's.
	Release string
	// Values override the chart's own.
	Values Values
	// Repo is the address of the repository in which the path names a chart.
	Repo string
	// Version is that of a chart in a repository or a registry.
	Version string
}

// Read reads the objects of a file, a folder, a kustomization or a chart. If path itself cannot be
// read the error is an [os.PathError].
func (r Reader) Read(path string) (Set, error) {
	if r.Repo != "" || IsAddress(path) {
		return r.readRemoteChart(path)
	}
	path = Join("", path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Set{}, err
	case IsChart(path):
		return r.readChart(path)
	case info.IsDir():
		return r.readFolder(path)
	case isKustomization(path):
		return build(path)
	}
	data, err := readBytes(path)
	if err != nil {
		return Set{}, err
	}
	set, err := ParseObjects(path, data)
	set.Files = []string{Absolute(path)}
	return set, err
}

// IsManifest reports whether a file of this name is read from a folder.
func IsManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}
