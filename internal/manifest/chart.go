package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/landfall/landfall/harness/result"
)

// Chart is a Helm chart with its values and the name of its release. It holds all of its files, and
// is safe for concurrent use.
//
// What a chart installs depends on the cluster. The objects that reading it gives are a preview, for
// checks that come before any cluster starts; [Chart.Render] gives those to send.
type Chart struct {
	// Path is the folder, the archive or the address, as the user gave it.
	Path    string
	Release string
	// Digest is equal for charts with the same files, values and release.
	Digest [sha256.Size]byte
	// NamesKyverno is set if a template could make one of Kyverno's policies.
	NamesKyverno bool

	chart  *helm.Chart
	values Values
	// folders has the folder of each chart on disk, by Helm's name for it.
	folders map[string]string
	// definitions are the objects of crds/, which are no templates.
	definitions []Object
	preview     []Object

	mu         sync.Mutex
	renderings []*Rendering
}

const (
	chartFile      = "Chart.yaml"
	definitionKind = "CustomResourceDefinition"
)

// IsChart reports whether the path is a chart's archive, its folder, or the Chart.yaml in that.
func IsChart(path string) bool {
	if filepath.Base(path) == chartFile || strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz") {
		return true
	}
	_, err := os.Stat(filepath.Join(path, chartFile))
	return err == nil
}

func (r Reader) readChart(path string) (Set, error) {
	if filepath.Base(path) == chartFile {
		path = filepath.Dir(path)
	}
	return r.loadChart(path, path)
}

// loadChart reads the folder or archive at local, which messages call path.
func (r Reader) loadChart(path, local string) (Set, error) {
	l := chartLoader{folders: map[*helm.Chart]string{}, digest: sha256.New()}
	c := &Chart{Path: path, values: r.Values.With(nil), folders: map[string]string{}}
	err := l.read(c, local, r.Release)
	if errors.Is(err, errLibrary) {
		return l.set, fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		var errs Errors
		errs.Add(result.Position{File: path}, oneLine(err))
		return l.set, errs
	}
	c, err = c.shared(r.Namespace)
	if err != nil {
		return l.set, err
	}
	l.set.Objects = slices.Clone(c.preview)
	return l.set, nil
}

type chartKey struct {
	digest          [sha256.Size]byte
	path, namespace string
}

// inUse has the charts that some scenario still holds, so that one which is read again, as init and
// --watch do, keeps its renderings.
var inUse = struct {
	sync.Mutex
	charts map[chartKey]weak.Pointer[Chart]
}{charts: map[chartKey]weak.Pointer[Chart]{}}

// shared returns an equal chart that is in use, or else completes this one.
func (c *Chart) shared(namespace string) (*Chart, error) {
	inUse.Lock()
	defer inUse.Unlock()
	key := chartKey{c.Digest, c.Path, cmp.Or(namespace, "default")}
	earlier := inUse.charts[key].Value()
	if earlier != nil {
		return earlier, nil
	}
	err := c.readDefinitions()
	if err != nil {
		return nil, err
	}
	preview, err := c.renderPreview(key.namespace)
	if err != nil {
		return nil, err
	}
	c.preview, inUse.charts[key] = preview.All(), weak.Make(c)
	return c, nil
}

var errLibrary = errors.New("a library chart cannot be installed")

// oneLine keeps an error that has places of its own.
func oneLine(err error) error {
	if errors.As(err, new(Errors)) {
		return err
	}
	return errors.New(strings.Join(strings.Fields(err.Error()), " "))
}

// chartLoader reads a chart and its dependencies.
type chartLoader struct {
	set     Set
	folders map[*helm.Chart]string
	digest  hash.Hash
}

func (l *chartLoader) read(c *Chart, local, release string) error {
	var err error
	c.chart, err = l.load(local, 0)
	if err != nil {
		return err
	}
	if c.chart.Metadata.Type == "library" {
		return errLibrary
	}
	c.Release = cmp.Or(release, strings.ToLower(c.chart.Name()))
	if chartutil.ValidateReleaseName(c.Release) != nil {
		return fmt.Errorf("%q cannot name a release, which has at most 53 lower-case letters, digits, dots and hyphens", c.Release)
	}
	for chart, folder := range l.folders {
		c.folders[chart.ChartFullPath()] = folder
	}
	c.folders[c.chart.ChartFullPath()] = c.Path
	err = chartutil.ProcessDependencies(c.chart, map[string]any(c.values))
	if err != nil {
		return err
	}
	err = l.check(c, c.chart)
	if err != nil {
		return err
	}
	err = json.NewEncoder(l.digest).Encode([]any{c.Release, c.values})
	if err != nil {
		return err
	}
	l.digest.Sum(c.Digest[:0])
	return nil
}

// maxLocalDependencies stops a cycle of file:// dependencies.
const maxLocalDependencies = 16

// absentMark is the annotation of an empty chart that holds the place of a dependency, until the
// values show whether it is needed.
const absentMark = "landfall.test/absent"

func (l *chartLoader) load(path string, depth int) (*helm.Chart, error) {
	if depth > maxLocalDependencies {
		return nil, fmt.Errorf("its file:// dependencies go deeper than the limit of %d", maxLocalDependencies)
	}
	l.set.Files = append(l.set.Files, Absolute(path))
	chart, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	onDisk := isFolder(path)
	for _, file := range chart.Raw {
		_, _ = fmt.Fprintf(l.digest, "%q %d %s", file.Name, len(file.Data), file.Data)
		if onDisk {
			name := Absolute(filepath.Join(path, file.Name))
			l.set.Files = append(l.set.Files, name, filepath.Dir(name))
		}
	}
	if !onDisk {
		path = ""
	}
	return chart, l.complete(chart, path, depth)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// complete adds the dependencies that charts/ lacks. The folder is empty for a chart in an archive.
func (l *chartLoader) complete(chart *helm.Chart, folder string, depth int) error {
	if folder != "" {
		l.folders[chart] = folder
	}
	for _, inner := range chart.Dependencies() {
		within := filepath.Join(folder, "charts", inner.Name())
		if folder == "" || !isFolder(within) {
			within = ""
		}
		err := l.complete(inner, within, depth)
		if err != nil {
			return err
		}
	}
	for _, wanted := range chart.Metadata.Dependencies {
		if slices.ContainsFunc(chart.Dependencies(), func(inner *helm.Chart) bool { return inner.Name() == wanted.Name }) {
			continue
		}
		inner := &helm.Chart{Metadata: &helm.Metadata{Name: wanted.Name, Annotations: map[string]string{absentMark: "true"}}}
		path, local := strings.CutPrefix(wanted.Repository, "file://")
		if local && folder != "" {
			var err error
			inner, err = l.load(Join(folder, path), depth+1)
			if err != nil {
				return err
			}
		}
		chart.AddDependency(inner)
	}
	return nil
}

// check looks at a chart that the values leave enabled, and at those below it.
func (l *chartLoader) check(c *Chart, chart *helm.Chart) error {
	if callsOutside(chart.Schema) {
		chart.Schema = nil
		message := "the values of " + chart.Name() + " were not checked: its schema refers to an address, which Landfall does not fetch"
		l.set.Notes = append(l.set.Notes, result.Note{Message: message, Source: result.Position{File: c.Path}})
	}
	for _, file := range chart.Templates {
		c.NamesKyverno = c.NamesKyverno || bytes.Contains(file.Data, []byte("kyverno.io/"))
	}
	var missing []string
	for _, wanted := range chart.Metadata.Dependencies {
		present := slices.ContainsFunc(chart.Dependencies(), func(inner *helm.Chart) bool {
			return inner.Name() == wanted.Name && inner.Metadata.Annotations[absentMark] == ""
		})
		if !present {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s needs %s in its charts folder, and Landfall fetches only what you name; "+
			"run helm dependency build, or name the packaged chart", chart.Name(), strings.Join(missing, ", "))
	}
	// An absent chart with an alias is also kept under its own name.
	chart.SetDependencies(slices.DeleteFunc(slices.Clone(chart.Dependencies()), func(inner *helm.Chart) bool {
		return inner.Metadata.Annotations[absentMark] != ""
	})...)
	for _, inner := range chart.Dependencies() {
		err := l.check(c, inner)
		if err != nil {
			return err
		}
	}
	return nil
}

// callsOutside reports whether Helm would fetch another schema in order to read this one.
func callsOutside(schema []byte) bool {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return false
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if compiler.AddResource(name, document) != nil {
		return false
	}
	_, err = compiler.Compile(name)
	return errors.As(err, new(*jsonschema.LoadURLError))
}

func (c *Chart) readDefinitions() error {
	files := c.chart.CRDObjects()
	// Helm has its subcharts in no fixed order.
	slices.SortStableFunc(files, func(a, b helm.CRD) int { return cmp.Compare(a.Filename, b.Filename) })
	var errs Errors
	for _, file := range files {
		for _, document := range documentsOf(string(file.File.Data)) {
			c.definitions = append(c.definitions, c.objectsIn(file.Filename, document, &errs)...)
		}
	}
	return errs.Err()
}

// fileOf turns Helm's name for a file, which starts with the chart's, into the user's.
func (c *Chart) fileOf(name string) string {
	for prefix := name; prefix != "." && prefix != "/"; prefix = filepath.Dir(prefix) {
		folder, found := c.folders[prefix]
		if found && IsAddress(folder) {
			return folder + strings.TrimPrefix(name, prefix)
		}
		if found {
			return filepath.Join(folder, strings.TrimPrefix(name, prefix))
		}
	}
	return c.Path
}

// Previewed reports whether the object is one that reading the chart gave, and no edited copy.
func (c *Chart) Previewed(object Object) bool {
	return slices.ContainsFunc(c.preview, func(own Object) bool { return own.Unstructured == object.Unstructured })
}

// OutlivesUninstall reports whether deleting a release passes the object over.
func (o Object) OutlivesUninstall() bool {
	if o.Chart == nil {
		return o.IsHook() && o.GoesOnSuccess()
	}
	isDefinition := slices.ContainsFunc(o.Chart.definitions, func(own Object) bool { return own.Unstructured == o.Unstructured })
	return isDefinition || o.IsHook() || slices.Contains(o.words("helm.sh/resource-policy"), "keep")
}

// Definitions are the objects of the chart's crds folders, which are installed before it is rendered.
func (c *Chart) Definitions() []Object { return c.definitions }

// Rendered lists what the templates have given in every rendering so far.
func (c *Chart) Rendered() []Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	var objects []Object
	for _, rendering := range c.renderings {
		objects = slices.Concat(objects, rendering.Before, rendering.Objects, rendering.After)
	}
	return objects
}
