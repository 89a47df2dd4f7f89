package judge

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// field is a place in an object, and what the API's Go types say about it.
type field struct {
	path string
	// goType is nil in a custom resource, and for a field that the types lack.
	goType reflect.Type
	// schema is set in a custom resource, as far as its CRD lists the fields.
	schema *customSchema
	// misspelt is set for a field that its parent's type lacks.
	misspelt bool
	// omitsZero is set where the API server stores an empty value as no value.
	omitsZero bool
	// sensitive is set where a Secret keeps values.
	sensitive bool
}

func (f field) valueType() reflect.Type {
	if f.goType != nil && f.goType.Kind() == reflect.Pointer {
		return f.goType.Elem()
	}
	return f.goType
}

func (f field) child(name string) field {
	child := field{
		path: strings.TrimPrefix(f.path+"."+name, "."),
		sensitive: f.sensitive || name == corev1.LastAppliedConfigAnnotation ||
			f.path == "" && (name == "data" || name == "stringData"),
	}
	switch t := f.valueType(); {
	case f.schema != nil:
		child.describe(f.schema, name)
	case t == nil:
	case t.Kind() == reflect.Map:
		child.goType = t.Elem()
	case t.Kind() == reflect.Struct:
		child.goType = jsonField(t, name)
		child.misspelt = child.goType == nil
		child.omitsZero = !child.misspelt && child.goType.Kind() != reflect.Pointer
	}
	return child
}

func (f field) element(i int) field {
	element := field{path: fmt.Sprintf("%s[%d]", f.path, i), sensitive: f.sensitive}
	if t := f.valueType(); t != nil && t.Kind() == reflect.Slice {
		element.goType = t.Elem()
	}
	if f.schema != nil && f.schema.Items != nil {
		element.schema = f.schema.Items.Schema
	}
	return element
}

func jsonField(t reflect.Type, name string) reflect.Type {
	for f := range t.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if tag == "" && f.Anonymous && f.Type.Kind() == reflect.Struct {
			if inlined := jsonField(f.Type, name); inlined != nil {
				return inlined
			}
		} else if tag == name {
			return f.Type
		}
	}
	return nil
}

// matcher compares decoded JSON with a partial form of it.
type matcher struct {
	secret      bool
	differences []fieldDifference
}

type fieldDifference struct{ path, want, got, why string }

func (m *matcher) differ(f field, want, got any, why string) {
	hide := m.secret && f.sensitive
	if hide && strings.HasPrefix(f.path, "stringData") {
		why = "a Secret is stored with data alone, in base64"
	}
	m.differences = append(m.differences, fieldDifference{f.path, valueText(want, hide), valueText(got, hide), why})
}

func (m *matcher) fields(f field, want, got map[string]any) {
	for _, name := range sortedKeys(want) {
		if child := f.child(name); got[name] == nil {
			m.omitted(child, want[name])
		} else {
			m.value(child, want[name], got[name])
		}
	}
}

// omitted judges a field that the object lacks. Only the API's types can tell that from a typo.
func (m *matcher) omitted(f field, want any) {
	fields, isMap := want.(map[string]any)
	switch {
	case f.misspelt:
		m.differ(f, want, nil, "this kind has no such field")
	case m.secret && f.path == "stringData":
		m.differ(f, want, nil, "")
	case want == nil, f.omitsZero && isEmpty(want):
	case isMap && len(fields) > 0 && (f.goType != nil || f.schema != nil):
		m.fields(f, fields, nil)
	case isEmpty(want):
		m.differ(f, want, nil, "write null for a field that must be absent")
	default:
		m.differ(f, want, nil, "")
	}
}

func (m *matcher) value(f field, want, got any) {
	switch want := want.(type) {
	case nil:
		if got != nil {
			m.differ(f, nil, got, "")
		}
	case map[string]any:
		if fields, ok := got.(map[string]any); ok && (len(want) > 0 || len(fields) == 0) {
			m.fields(f, want, fields)
		} else {
			m.differ(f, want, got, "")
		}
	case []any:
		elements, ok := got.([]any)
		if !ok || len(elements) != len(want) {
			m.differ(f, want, got, "a list must have the same length and order")
			return
		}
		for i, element := range want {
			// In a list, {} stands for any element.
			if fields, ok := element.(map[string]any); !ok || len(fields) > 0 {
				m.value(f.element(i), element, elements[i])
			}
		}
	default:
		if !sameScalar(f, want, got) {
			m.differ(f, want, got, "")
		}
	}
}

func sameScalar(f field, want, got any) bool {
	if f.valueType() == reflect.TypeFor[resource.Quantity]() {
		a, errA := resource.ParseQuantity(fmt.Sprint(want))
		b, errB := resource.ParseQuantity(fmt.Sprint(got))
		return errA == nil && errB == nil && a.Cmp(b) == 0
	}
	return integral(want) == integral(got)
}

// integral turns 2.0 into 2.
func integral(value any) any {
	if f, ok := value.(float64); ok && f == float64(int64(f)) {
		return int64(f)
	}
	return value
}

func isEmpty(value any) bool {
	v := reflect.ValueOf(value)
	return v.IsZero() || slices.Contains([]reflect.Kind{reflect.Map, reflect.Slice}, v.Kind()) && v.Len() == 0
}

// valueText shows a map by its keys alone, so that it is short and gives nothing of a Secret away.
func valueText(value any, hide bool) string {
	const maxRunes = 200
	switch v := value.(type) {
	case nil:
		return "absent"
	case map[string]any:
		return "{" + joinAtMost(sortedKeys(v), ", ", maxNames) + "}"
	case []any:
		return "a list of " + strconv.Itoa(len(v))
	}
	if hide {
		return "(a Secret's value, not shown)"
	}
	if text, ok := value.(string); ok {
		if runes := []rune(text); len(runes) > maxRunes {
			text = string(runes[:maxRunes]) + "..."
		}
		return strconv.Quote(text)
	}
	return fmt.Sprint(value)
}
