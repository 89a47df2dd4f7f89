package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
)

// Object is a Kubernetes object and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Source result.Position
	// Chart is set if the object comes from one.
	Chart *Chart
}

// Set is what some fixtures hold.
type Set struct {
	Objects []Object
	// Notes say what was left out.
	Notes []result.Note
	// Files are the absolute paths of the files and folders that were read.
	Files []string
}

// Append adds another set to the end of this one.
func (s *Set) Append(other Set) {
	s.Objects = append(s.Objects, other.Objects...)
	s.Notes = append(s.Notes, other.Notes...)
	s.Files = append(s.Files, other.Files...)
}

// ParseObjects reads the objects of every document. Any error is of type [Errors].
func ParseObjects(file string, data []byte) (Set, error) {
	var set Set
	var errs Errors
	err := parseEach(file, data, func(root Node) { set.add(root, schema.GroupVersionKind{}, &errs) })
	errs.Add(result.Position{File: file}, err)
	return set, errs.Err()
}

// Objects reads one object, or the items of a List. A Helm hook that an install does not run is left
// out, with a note. Any error is of type [Errors].
func (n Node) Objects() (Set, error) {
	var set Set
	var errs Errors
	set.add(n.Resolve(), schema.GroupVersionKind{}, &errs)
	return set, errs.Err()
}

// add takes the kind that the items of a list such as a PodList have without saying so.
func (s *Set) add(node Node, implied schema.GroupVersionKind, errs *Errors) {
	if node.Kind != yaml.MappingNode {
		errs.Addf(node.Position(), "expected a Kubernetes object, found %s", node.Describe())
		return
	}
	if items, ok := node.Field("items"); ok && strings.HasSuffix(node.text("kind"), "List") {
		if items.Value.Kind != yaml.SequenceNode && !items.Value.IsNull() {
			errs.Addf(items.Key.Position(), "items must be a list, not %s", items.Value.Describe())
		}
		kind := schema.FromAPIVersionAndKind(node.text("apiVersion"), strings.TrimSuffix(node.text("kind"), "List"))
		for _, item := range items.Value.Items() {
			s.add(item, kind, errs)
		}
		return
	}
	before := len(*errs)
	content, _ := node.convert(errs).(map[string]any)
	if len(*errs) > before {
		return
	}
	object := Object{Unstructured: &unstructured.Unstructured{Object: content}, Source: node.Position()}
	if implied.Kind != "" && object.GetKind() == "" && object.GetAPIVersion() == "" {
		object.SetGroupVersionKind(implied)
	}
	if object.IsHook() && !object.runsAtInstall() {
		events := strings.Join(object.words(release.HookAnnotation), " and ")
		message := fmt.Sprintf("skipped %s %s, a Helm %s hook", object.GetKind(), object.GetName(), events)
		s.Notes = append(s.Notes, result.Note{Message: message, Source: object.Source})
		return
	}
	*errs = append(*errs, object.Check()...)
	s.Objects = append(s.Objects, object)
}

// text is the value under key, or empty.
func (n Node) text(key string) string {
	if field, ok := n.Field(key); ok {
		return field.Value.Value
	}
	return ""
}

// Check reports what keeps the object from being identified and sent. The rest is for the API
// server to judge.
func (o Object) Check() Errors {
	var errs Errors
	if o.Unstructured == nil {
		errs.Addf(o.Source, "the object is empty")
		return errs
	}
	if strings.HasPrefix(o.GetAPIVersion(), "landfall.test/") {
		errs.Addf(o.Source, "a %s is not a Kubernetes object; keep it apart from the fixtures", o.GetKind())
		return errs
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
		if _, isText := value.(string); value != nil && !isText {
			errs.Addf(o.Source, "%s must be text; quote it", strings.Join(path, "."))
		} else if (value == nil || value == "") && !slices.Contains(path, "namespace") {
			errs.Addf(o.Source, "the object has no %s", strings.Join(path, "."))
		}
	}
	if _, err := schema.ParseGroupVersion(o.GetAPIVersion()); err != nil {
		errs.Addf(o.Source, "apiVersion %q is not GROUP/VERSION", o.GetAPIVersion())
	}
	// The accessors of an unstructured object drop the whole map over one such value.
	for _, name := range []string{"labels", "annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", name)
		entries, isMap := value.(map[string]any)
		if value != nil && !isMap {
			errs.Addf(o.Source, "metadata.%s must be a map", name)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, isText := entries[key].(string); !isText && entries[key] != nil {
				errs.Addf(o.Source, "metadata.%s: the value of %q must be text; quote it", name, key)
			}
		}
	}
	return errs
}
