package scenario

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// Options relax the checks of input. The zero value is the strictest.
type Options struct {
	// AllowOutside accepts what would make a real controller call an outside address.
	AllowOutside bool
	// AllowNoExpectation accepts a scenario that expects nothing, for a caller that only observes.
	AllowNoExpectation bool
	// KyvernoTests, if set, reads the documents of kyverno-test.yaml files, which are then searched for too.
	KyvernoTests func(root manifest.Node, options Options) (*Scenario, error)
	// Edition, if set, reads in place of the disk. It is for other editions of the files of scenarios
	// that load without it, so the steps are not checked against what it returns.
	Edition Edition
}

// Load reads and checks the scenarios of files and folders, in order. A folder is searched for
// *.scenario.yaml and *.scenario.yml, and no path means the working directory. Scenarios share
// the objects and topologies of shared files, so copy one before changing it.
// Any error is of type [Errors], and then no scenario is returned.
func Load(paths []string, options Options) ([]*Scenario, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	search, err := Find(paths, options.Wants)
	var errs Errors
	errs.Add(result.Position{}, err)
	if len(search.Files) == 0 && len(errs) == 0 {
		errs.Addf(result.Position{}, "no scenario found in %s; a folder is searched for *.scenario.yaml and *.scenario.yml", strings.Join(paths, ", "))
	}

	l := newLoader(options)
	found, problems := make([][]*Scenario, len(search.Files)), make([]Errors, len(search.Files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range search.Files {
		group.Go(func() error {
			roots, err := l.files.Documents(file)
			found[i], problems[i] = l.readScenarios(file, roots, err)
			return nil
		})
	}
	errs.Add(result.Position{}, group.Wait())
	errs = append(errs, slices.Concat(problems...)...)

	scenarios := slices.Concat(found...)
	first := make(map[string]result.Position, len(scenarios))
	for _, scenario := range scenarios {
		if other, taken := first[scenario.Name]; !taken {
			first[scenario.Name] = scenario.Source
		} else if scenario.Name != "" {
			errs.Addf(scenario.Source, "the scenario at %s is named %q too", other, scenario.Name)
		}
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return scenarios, nil
}

// Parse reads scenarios from data as if it were the file at path. Any error is of type [Errors].
func Parse(path string, data []byte, options Options) ([]*Scenario, error) {
	roots, err := manifest.Parse(path, data)
	scenarios, errs := newLoader(options).readScenarios(path, roots, err)
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return scenarios, nil
}

// IsScenarioFile reports whether [Load] takes a file of this name from a folder.
func IsScenarioFile(path string) bool {
	return strings.HasSuffix(path, ".scenario.yaml") || strings.HasSuffix(path, ".scenario.yml")
}

// Wants reports whether [Load], with these options, takes a file of this name from a folder.
func (o Options) Wants(path string) bool {
	return IsScenarioFile(path) || o.KyvernoTests != nil && isKyvernoTestFile(path)
}

func isKyvernoTestFile(path string) bool {
	return slices.Contains([]string{"kyverno-test.yaml", "kyverno-test.yml"}, filepath.Base(path))
}

func isKyvernoTest(root manifest.Node) bool {
	version, ok := root.Field("apiVersion")
	return isKyvernoTestFile(root.File) || ok && strings.HasPrefix(version.Value.Value, "cli.kyverno.io/")
}

// Found is the files of a search, each once however it is reached, and the folders searched.
type Found struct{ Files, Folders []string }

// Find lists the files that are named outright, and the wanted ones in and below the folders.
// Any error is of type [Errors], and comes with all that could be read.
func Find(paths []string, wanted func(path string) bool) (Found, error) {
	search := finder{wanted: wanted, seen: map[string]bool{}}
	for _, path := range paths {
		search.visit(manifest.Join("", path), true)
	}
	return search.Found, search.errs.Err()
}

type finder struct {
	Found
	wanted func(path string) bool
	seen   map[string]bool
	errs   Errors
}

func (f *finder) visit(path string, named bool) {
	wanted := named || f.wanted(path)
	info, err := os.Stat(path)
	if err != nil && wanted {
		f.errs.Add(result.Position{}, err)
	}
	if err != nil || !wanted && !info.IsDir() {
		return
	}
	identity := manifest.Absolute(path)
	if resolved, err := filepath.EvalSymlinks(identity); err == nil {
		identity = resolved
	}
	if f.seen[identity] {
		return
	}
	f.seen[identity] = true
	if !info.IsDir() {
		f.Files = append(f.Files, path)
		return
	}
	f.Folders = append(f.Folders, path)
	entries, err := os.ReadDir(path)
	f.errs.Add(result.Position{}, err)
	for _, entry := range entries {
		// Hidden entries are a repository's own, or an editor's, except the usual home of Kyverno's tests.
		if !strings.HasPrefix(entry.Name(), ".") || entry.Name() == ".kyverno-test" {
			f.visit(filepath.Join(path, entry.Name()), false)
		}
	}
}

// loader holds what the documents of one Load share.
type loader struct {
	options    Options
	format     format
	files      Edition
	fixtures   once[manifest.Set]
	topologies once[sharedTopology]
}

func newLoader(options Options) *loader {
	return &loader{options: options, format: fileFormat(), files: cmp.Or[Edition](options.Edition, disk{})}
}

// once reads each path one time, however many ask for it at once.
type once[T any] struct{ reads sync.Map }

func (o *once[T]) get(path string, read func(string) (T, error)) (T, error) {
	first, _ := o.reads.LoadOrStore(path, sync.OnceValues(func() (T, error) { return read(path) }))
	return first.(func() (T, error))()
}

func (l *loader) readScenarios(path string, roots []manifest.Node, err error) ([]*Scenario, Errors) {
	var errs Errors
	errs.Add(result.Position{}, err)
	if err == nil && len(roots) == 0 {
		errs.Addf(result.Position{File: path, Line: 1}, "the file holds no scenario")
	}
	var scenarios []*Scenario
	for _, root := range roots {
		if read := l.options.KyvernoTests; read != nil && isKyvernoTest(root) {
			scenario, err := read(root, l.options)
			if errs.Add(root.Position(), err); err == nil {
				scenarios = append(scenarios, scenario)
			}
			continue
		}
		scenario, problems := l.readScenario(root)
		scenarios, errs = append(scenarios, scenario), append(errs, problems...)
	}
	return scenarios, errs
}

func (l *loader) readScenario(root manifest.Node) (*Scenario, Errors) {
	d := decoder{loader: l}
	var file scenarioFile
	whole := d.decodeFile(root, reflect.ValueOf(&file).Elem(), "Scenario")
	scenario := &file.Scenario
	scenario.Source = root.Position()
	scenario.Topology.Assume = slices.Concat(scenario.Topology.Assume, file.Assume)
	scenario.Files = slices.Compact(slices.Sorted(slices.Values(append(d.read.Files, manifest.Absolute(root.File)))))
	noted := map[result.Note]bool{}
	for _, note := range d.read.Notes {
		if !noted[note] {
			noted[note] = true
			scenario.Notes = append(scenario.Notes, note)
		}
	}
	// Without the whole topology and every action, names would look unknown that are not.
	if len(d.errs) > d.inExpectations {
		return scenario, d.errs
	}
	if l.options.Edition != nil {
		return scenario, append(d.errs, l.options.checkApplied(scenario)...)
	}
	check := validator{Options: l.options, partial: !whole}
	check.scenario(scenario, func(path string) result.Position { return positionOf(root, path) })
	return scenario, append(d.errs, check.errs...)
}

// decodeFile says only that a document is of another kind, rather than that each key is unknown.
func (d *decoder) decodeFile(root manifest.Node, target reflect.Value, kind string) bool {
	if written, ok := root.Field("kind"); ok && written.Value.Value != kind && written.Value.Value != "" {
		d.errs.Addf(written.Key.Position(), "expected kind %s, found %q", kind, written.Value.Value)
		return false
	}
	return d.decode(root, target, "a "+strings.ToLower(kind), slot{})
}
