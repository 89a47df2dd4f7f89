package kyvernotest

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// mocks turns a values file into real objects and requests, where a cluster has a way.
type mocks struct {
	values
	// data is the ConfigMaps that the results so far need.
	data map[types.NamespacedName]map[string]any
}

// reproduce arranges for the variables that are mocked for one result. It returns why it cannot.
func (m *mocks) reproduce(e *expectation) string {
	for _, s := range m.Subresources {
		if s.Subresource.Kind == e.resource.GetKind() && s.Subresource.Kind != s.ParentResource.Kind {
			return "the resource stands for the subresource " + s.Subresource.Name
		}
	}
	mocked := m.variablesOf(e)
	for _, name := range slices.Sorted(maps.Keys(mocked)) {
		if !m.arrange(e, name, mocked[name]) {
			return "the values file mocks " + name + ", which a cluster works out for itself"
		}
	}
	return ""
}

func (m *mocks) variablesOf(e *expectation) variables {
	mocked := variables{}
	maps.Copy(mocked, m.GlobalValues)
	if !e.policy.hasRules() {
		maps.DeleteFunc(mocked, func(name string, _ json.RawMessage) bool { return name != "request.operation" })
		return mocked
	}
	for _, p := range m.Policies {
		if p.Name != e.policy.GetName() {
			continue
		}
		for _, resource := range p.Resources {
			if resource.Name == e.resource.GetName() {
				maps.Copy(mocked, resource.Values)
			}
		}
		for _, r := range p.Rules {
			if e.rule == "" || covers(r.Name, e.rule) || covers(e.rule, r.Name) {
				maps.Copy(mocked, r.Values)
				maps.Copy(mocked, r.ForeachValues)
			}
		}
	}
	return mocked
}

func (m *mocks) arrange(e *expectation, name string, raw json.RawMessage) bool {
	var value any
	_ = json.Unmarshal(raw, &value)
	text, isText := value.(string)
	root, rest, _ := strings.Cut(name, ".")
	id := written(e.resource)
	if path, ok := strings.CutPrefix(name, "request.object."); ok {
		actual, _, _ := unstructured.NestedFieldNoCopy(e.resource.Object, strings.Split(path, ".")...)
		return reflect.DeepEqual(actual, value)
	}
	switch {
	case name == "request.operation":
		e.operation = cmp.Or(e.operation, operation(text))
		return slices.Contains(operations, e.operation)
	case name == "request.namespace":
		return id.Kind == "Namespace" && text == id.Name || id.Kind != "Namespace" && text == id.Namespace || !strings.Contains(e.policy.text, name)
	case root != "request" && !strings.Contains(e.policy.text, root):
		return true
	}
	key, inData := strings.CutPrefix(rest, "data.")
	source, found := configMapOf(e, root)
	if key = strings.Trim(key, `"`); !inData || !isText || !found {
		return false
	}
	if m.data == nil {
		m.data = map[types.NamespacedName]map[string]any{}
	}
	if m.data[source] == nil {
		m.data[source] = map[string]any{}
	}
	if _, taken := m.data[source][key]; !taken {
		m.data[source][key] = text
	}
	return m.data[source][key] == text
}

var ownNamespace = regexp.MustCompile(`^\{\{ *request\.(object\.metadata\.)?namespace *\}\}$`)

// configMapOf finds the ConfigMap that a rule's context loads under a name.
func configMapOf(e *expectation, name string) (types.NamespacedName, bool) {
	for _, r := range e.policy.rulesNamed(e.rule) {
		for _, entry := range r.Context {
			if entry.Name == name && entry.ConfigMap != nil {
				namespace := ownNamespace.ReplaceAllLiteralString(cmp.Or(entry.ConfigMap.Namespace, "default"), written(e.resource).Namespace)
				source := types.NamespacedName{Namespace: namespace, Name: entry.ConfigMap.Name}
				return source, !strings.Contains(source.String(), "{{")
			}
		}
	}
	return types.NamespacedName{}, false
}

func (m *mocks) configMaps(at result.Position) (objects []scenario.Object) {
	for source, data := range m.data {
		object := newObject("v1", "ConfigMap", source.Namespace, source.Name, map[string]any{"data": data})
		objects = append(objects, scenario.Object{Unstructured: object.Unstructured, Source: at})
	}
	return objects
}

func (m *mocks) namespaces(at result.Position) (objects []scenario.Object) {
	add := func(name string, labels, annotations map[string]string) {
		object := newObject("v1", "Namespace", "", name, nil)
		object.SetLabels(labels)
		object.SetAnnotations(annotations)
		objects = append(objects, scenario.Object{Unstructured: object.Unstructured, Source: at})
	}
	for _, namespace := range m.NamespaceSelector {
		add(namespace.Name, namespace.Labels, nil)
	}
	for _, namespace := range m.Namespaces {
		add(namespace.Name, namespace.Labels, namespace.Annotations)
	}
	return objects
}
