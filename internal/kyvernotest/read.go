// Package kyvernotest runs the kyverno-test.yaml files of Kyverno's CLI against a real cluster.
// docs/kyverno-test.md has the method.
package kyvernotest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// FormatLabel is on the scenario of every test file, with the value "kyverno-test".
const FormatLabel = "format"

// test is one file, and its [scenario.Driver]. Running it does not change it.
type test struct {
	source   result.Position
	policies []*policy
	// companions come and go with the policies: their exceptions.
	companions []scenario.Object
	// resources are what the results are about, and targets what a rule mutates in the background.
	resources, targets []scenario.Object
	// given are the objects that the cluster has beforehand.
	given        []scenario.Object
	user         userInfo
	expectations []expectation
}

// reader holds what the parts of one test file share.
type reader struct {
	*test
	options scenario.Options
	root    manifest.Node
	file    testFile
	read    manifest.Set
	errs    manifest.Errors
	// obstacle is why no result of the file can be had on a cluster.
	obstacle string
	mocks    mocks
	sets     map[string][]scenario.Object
}

// Enable makes [scenario.Load] find and read test files too.
func Enable(options scenario.Options) scenario.Options {
	options.KyvernoTests = read
	return options
}

// read makes a scenario of one document of a test file. Any error is of type [scenario.Errors].
func read(root manifest.Node, options scenario.Options) (*scenario.Scenario, error) {
	r := &reader{test: &test{source: root.Position()}, options: options, root: root, sets: map[string][]scenario.Object{}}
	if kind := child(root, "kind"); kind.Value != "" && kind.Value != "Test" {
		r.errs.Addf(kind.Position(), "expected kind Test, found %q", kind.Value)
		return nil, r.errs
	}
	if r.file = decode[testFile](root, &r.errs); len(r.errs) == 0 {
		r.readInputs()
	}
	if len(r.errs) == 0 {
		r.readResults()
	}
	if len(r.errs) > 0 {
		return nil, r.errs.Err()
	}
	r.given = slices.Concat(r.mocks.namespaces(r.source), r.given, r.mocks.configMaps(r.source))
	labels := map[string]string{FormatLabel: "kyverno-test"}
	maps.Copy(labels, r.file.Metadata.Labels)
	return &scenario.Scenario{
		Name: nameOf(root), Description: cmp.Or(r.file.Metadata.Name, r.file.Name), Labels: labels, Source: r.source,
		Topology: clusters.Topology{Kyverno: r.kyverno()}, Driver: r.test, Notes: r.read.Notes,
		Files: slices.Compact(slices.Sorted(slices.Values(append(r.read.Files, manifest.Absolute(root.File))))),
	}, nil
}

// kyverno turns exceptions on for a file that has any, as Kyverno's CLI always honours them.
func (t *test) kyverno() *clusters.Kyverno {
	if !slices.ContainsFunc(t.Fixtures(), func(object scenario.Object) bool { return object.GetKind() == "PolicyException" }) {
		return &clusters.Kyverno{}
	}
	return &clusters.Kyverno{Flags: map[string]string{"enablePolicyException": "true", "exceptionNamespace": "*"}}
}

// nameOf is the file's path from the working directory, which machines with the same checkout
// agree on. Tests often share a name.
func nameOf(root manifest.Node) string {
	name, err := filepath.Rel(manifest.Absolute("."), manifest.Absolute(root.File))
	if err != nil {
		name = root.File
	}
	if documents, _ := manifest.ReadFile(root.File); len(documents) > 1 {
		return fmt.Sprintf("%s:%d", name, root.Line)
	}
	return name
}

// Fixtures implements [scenario.Driver].
func (t *test) Fixtures() []scenario.Object {
	objects := slices.Concat(t.resources, t.targets, t.given, t.companions)
	for _, p := range t.policies {
		if p.obstacle == "" {
			objects = append(objects, p.Object)
		}
	}
	seen := map[*scenario.Object]bool{}
	for _, e := range t.expectations {
		for _, set := range [][]scenario.Object{e.patched, e.generated} {
			if len(set) > 0 && !seen[&set[0]] {
				seen[&set[0]], objects = true, append(objects, set...)
			}
		}
	}
	return objects
}

func (r *reader) readInputs() {
	for _, object := range r.listed("policies") {
		if object.GetKind() == "PolicyException" {
			r.companions = append(r.companions, object)
		} else {
			r.policies = append(r.policies, r.policyOf(object))
		}
	}
	r.companions = append(r.companions, r.listed("exceptions")...)
	r.resources, r.targets = r.distinct(r.listed("resources")), r.distinct(r.listed("targetResources"))
	r.given = r.listed("paramResources")
	for _, path := range child(r.root, "clusterResources").Items() {
		r.readContext(path)
	}
	if r.file.Context != "" {
		r.readContext(child(r.root, "context"))
	}
	if r.mocks.values = r.file.Values; r.file.Variables != "" && child(r.root, "values").Content == nil {
		if document, ok := r.document(child(r.root, "variables")); ok {
			r.mocks.values = decode[values](document, &r.errs)
		}
	}
	if r.file.UserInfo != "" {
		if document, ok := r.document(child(r.root, "userinfo")); ok {
			r.user = decode[userInfo](document, &r.errs)
		}
	}
	if len(r.file.APICallResponses)+len(r.file.GlobalContextEntries) > 0 {
		r.obstacle = "the file mocks API calls or global context entries"
	}
}

// path resolves a file's name, and reports whether it is one.
func (r *reader) path(name manifest.Node) (string, bool) {
	if strings.Contains(name.Value, "://") {
		r.obstacle = "the file names a URL, and Landfall fetches nothing"
		return "", false
	}
	if filepath.IsAbs(name.Value) {
		return name.Value, true
	}
	return filepath.Join(filepath.Dir(r.root.File), name.Value), true
}

func (r *reader) listed(key string) []scenario.Object {
	return r.objects(child(r.root, key).Items()...)
}

// objects reads each file once, however many results name it.
func (r *reader) objects(names ...manifest.Node) (objects []scenario.Object) {
	for _, name := range names {
		path, ok := r.path(name)
		if !ok || name.Value == "" {
			continue
		}
		if _, known := r.sets[path]; !known {
			set, err := manifest.Read(path)
			r.errs.Add(name.Position(), err)
			r.sets[path] = r.keep(set)
		}
		if len(names) == 1 {
			return slices.Clip(r.sets[path])
		}
		objects = append(objects, r.sets[path]...)
	}
	return objects
}

func (r *reader) keep(set manifest.Set) []scenario.Object {
	r.read.Append(manifest.Set{Notes: set.Notes, Files: set.Files})
	objects := make([]scenario.Object, len(set.Objects))
	for i, object := range set.Objects {
		objects[i] = scenario.Object(object)
	}
	return objects
}

func (r *reader) document(name manifest.Node) (manifest.Node, bool) {
	path, ok := r.path(name)
	if !ok {
		return manifest.Node{}, false
	}
	documents, err := manifest.ReadFile(path)
	r.errs.Add(name.Position(), err)
	r.read.Files = append(r.read.Files, manifest.Absolute(path))
	if len(documents) == 0 {
		return manifest.Node{}, false
	}
	return documents[0], true
}

func (r *reader) readContext(name manifest.Node) {
	document, ok := r.document(name)
	if !ok {
		return
	}
	if len(decode[contextFile](document, &r.errs).Spec.Images) > 0 {
		r.obstacle = "the file mocks image data"
	}
	r.given = append(r.given, r.objects(child(document, "spec", "crds").Items()...)...)
	for _, item := range child(document, "spec", "resources").Items() {
		set, err := item.Objects()
		r.errs.Add(item.Position(), err)
		r.given = append(r.given, r.keep(set)...)
	}
}

// distinct keeps the first object of each name, as Kyverno's CLI does.
func (r *reader) distinct(objects []scenario.Object) (kept []scenario.Object) {
	first := map[result.ObjectID]result.Position{}
	for _, object := range objects {
		id := written(object)
		if at, repeated := first[id]; !repeated {
			first[id], kept = object.Source, append(kept, object)
		} else if at != object.Source {
			r.read.Notes = append(r.read.Notes, result.Note{Source: object.Source, Message: fmt.Sprintf("skipped a second %s; the first is at %s", id, at)})
		}
	}
	return kept
}

// outside says why the object may not be sent, if so.
func (r *reader) outside(object scenario.Object) string {
	reason, found := scenario.Outside(object.Unstructured)
	if !found || r.options.AllowOutside {
		return ""
	}
	return fmt.Sprintf("%s %s reaches outside the run: %s; pass --allow-outside", object.GetKind(), object.GetName(), reason)
}

// written identifies an object by its text alone, as if every kind had namespaces.
func written(object scenario.Object) result.ObjectID {
	return idOf(object.GroupVersionKind().Group, object.GetKind(), object.GetNamespace(), object.GetName())
}

func idOf(group, kind, namespace, name string) result.ObjectID {
	return result.ObjectID{Group: group, Kind: kind, Namespace: cmp.Or(namespace, "default"), Name: name}
}
