package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// LoadObjects reads manifests that belong to no scenario: files, folders, kustomizations and charts.
// Any error is of type [Errors].
func LoadObjects(paths []string, options Options) ([]Object, []result.Note, error) {
	return ReadObjects(func(string) manifest.Reader { return manifest.Reader{} }, paths, options)
}

// ReadObjects is [LoadObjects] with a reader of the caller's for each path.
func ReadObjects(readerOf func(path string) manifest.Reader, paths []string, options Options) ([]Object, []result.Note, error) {
	var all manifest.Set
	var errs Errors
	for _, path := range paths {
		set, err := readFixture(readerOf(path), path)
		errs.Add(result.Position{}, err)
		all.Append(set)
	}
	if len(all.Objects) == 0 && len(errs) == 0 {
		errs.Addf(result.Position{}, "no Kubernetes object to apply")
	}
	objects := objectsOf(all)
	for _, object := range objects {
		errs.Add(object.Source, options.checkOutside(object, clusters.Topology{}))
	}
	if len(errs) > 0 {
		return nil, nil, errs.Err()
	}
	return objects, all.Notes, nil
}

// readFixture refuses a path that holds nothing: an emptied policy file would admit everything.
func readFixture(reader manifest.Reader, path string) (manifest.Set, error) {
	set, err := reader.Read(path)
	if err != nil || len(set.Objects) > 0 {
		return set, err
	}
	var reasons strings.Builder
	for _, note := range set.Notes {
		reasons.WriteString("; " + note.Message)
	}
	return set, fmt.Errorf("%s holds no Kubernetes object%s", path, &reasons)
}

func objectsOf(set manifest.Set) []Object {
	objects := make([]Object, len(set.Objects))
	for i, object := range set.Objects {
		objects[i] = Object(object)
	}
	return objects
}

// beside resolves a path against the file in which node is written.
func beside(node manifest.Node, path string) string {
	return manifest.Join(filepath.Dir(node.File), path)
}

func (d *decoder) fixtureAt(node manifest.Node, path string) (fixture, error) {
	if path == "" {
		return nil, errors.New("the path is empty")
	}
	if manifest.IsAddress(path) {
		if !strings.HasPrefix(path, "oci://") && !manifest.IsChart(path) {
			return nil, errors.New("a fixture cannot be a URL, as Landfall fetches nothing but charts; keep a copy beside the scenario")
		}
		return d.chartFixture(node, chartFields{Chart: path})
	}
	path = beside(node, path)
	key := path
	// Anything else may be or hold a chart, which is rendered for the step's namespace.
	if manifest.IsChart(path) || !manifest.IsManifest(path) {
		key = d.namespace + ":" + path
	}
	set, err := d.fixtures.get(key, func(string) (manifest.Set, error) {
		return d.files.Fixture(manifest.Reader{Namespace: d.namespace}, path)
	})
	return d.keep(set), err
}

func (d *decoder) inlineFixture(node manifest.Node, _ inlineObject) (fixture, error) {
	set, err := node.Objects()
	return d.keep(set), err
}

func (d *decoder) keep(set manifest.Set) []Object {
	d.read.Append(manifest.Set{Notes: set.Notes, Files: set.Files})
	return objectsOf(set)
}

// deletion reads a reference or, if text looks like a path or is one, the objects at that path.
func (d *decoder) deletion(node manifest.Node, text string) (deletion, error) {
	ref, notRef := ParseRef(text)
	_, missing := os.Stat(beside(node, text))
	hasExtension := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(text))
	if missing != nil && !hasExtension {
		if notRef != nil {
			return nil, fmt.Errorf("there is no such file, and %w", notRef)
		}
		ref.Source = node.Position()
		return deletion{ref}, nil
	}
	objects, err := d.fixtureAt(node, text)
	objects = slices.DeleteFunc(objects, func(object Object) bool { return manifest.Object(object).OutlivesUninstall() })
	refs := make(deletion, len(objects))
	for i, object := range objects {
		kind := object.GroupVersionKind().GroupKind().String()
		refs[i] = Ref{Namespace: object.GetNamespace(), Kind: kind, Name: object.GetName(), Source: object.Source}
	}
	return refs, err
}
