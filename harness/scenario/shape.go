package scenario

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/internal/manifest"
)

// shape is one way to write a type that does not look in a file as it does in Go: the value is
// read as the written type, and then converted.
type shape struct {
	written reflect.Type
	convert func(d *decoder, node manifest.Node, written any) (any, error)
	// lead is the key that tells this shape from others that are maps too.
	lead string
	// words, if any, are all that may be written.
	words []string
}

// from makes a shape whose conversion needs the decoder or the value's place.
func from[W, T any](convert func(*decoder, manifest.Node, W) (T, error)) shape {
	return shape{written: reflect.TypeFor[W](), convert: func(d *decoder, node manifest.Node, written any) (any, error) {
		return convert(d, node, written.(W))
	}}
}

// parsed makes a shape whose conversion needs only the value.
func parsed[W, T any](parse func(W) (T, error)) shape {
	return from(func(_ *decoder, _ manifest.Node, written W) (T, error) { return parse(written) })
}

// mapped makes a shape whose conversion cannot fail.
func mapped[W, T any](convert func(W) T) shape {
	return parsed(func(written W) (T, error) { return convert(written), nil })
}

func oneOf[T ~string](c choice) shape {
	s := parsed(func(word string) (T, error) { return T(word), c.check(word) })
	s.words = c.words
	return s
}

// expectation makes the shape of an Expect type, which its first required key leads.
func expectation[T any, P interface {
	*T
	Expectation
}]() shape {
	s := mapped(func(written T) Expectation { return P(&written) })
	keys := keysOf(s.written)
	s.lead = keys[slices.IndexFunc(keys, func(k key) bool { return k.required })].name
	return s
}

// slot is a type or, with a key, one field of a struct type.
type slot struct {
	typ reflect.Type
	key string
}

func slotOf[T any]() slot { return slot{typ: reflect.TypeFor[T]()} }

// format has the shapes of every slot that has any. All else is written as Go has it.
type format map[slot][]shape

// shapes are those of a value of type t at a field, or at the zero slot.
func (f format) shapes(t reflect.Type, field slot) []shape {
	if shapes, ok := f[field]; ok {
		return shapes
	}
	return f[slot{typ: t}]
}

// sorts lists what a type may be written as, in the words of [manifest.Node.Describe].
func (f format) sorts(t reflect.Type, field slot) []string {
	var sorts []string
	for _, s := range f.shapes(t, field) {
		sorts = append(sorts, f.sorts(s.written, slot{})...)
	}
	var node yaml.Node
	switch {
	case sorts != nil:
		return slices.Compact(sorts)
	case t.Kind() == reflect.Pointer:
		return f.sorts(t.Elem(), slot{})
	case t == nullType:
		node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	case t == rawType, isPairs(t), t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		node.Kind = yaml.MappingNode
	case t.Kind() == reflect.Slice:
		node.Kind = yaml.SequenceNode
	default:
		node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str"}
	}
	return []string{manifest.Node{Node: &node}.Describe()}
}

// null is a key with nothing after it.
type null struct{}

// inlineObject is a Kubernetes object, which is left to package manifest.
type inlineObject struct{}

// pairs is a map that keeps the file's order.
type pairs[K, V any] []struct {
	Key   K
	Value V
}

func (pairs[K, V]) ordered() {}

var (
	nullType   = reflect.TypeFor[null]()
	objectType = reflect.TypeFor[inlineObject]()
	valuesType = reflect.TypeFor[inlineValues]()
	rawType    = reflect.TypeFor[json.RawMessage]()
)

func isPairs(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Implements(reflect.TypeFor[interface{ ordered() }]())
}

// key is a field of a struct as a file has it.
type key struct {
	name, doc string
	required  bool
	field     reflect.StructField
}

var keysByType sync.Map

// keysOf lists the tagged fields of a struct, those of embedded structs included.
func keysOf(t reflect.Type) []key {
	if keys, ok := keysByType.Load(t); ok {
		return keys.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(t) {
		tag, own := field.Tag.Lookup("key")
		if !own {
			tag = field.Tag.Get("json")
		}
		if name, option, _ := strings.Cut(tag, ","); name != "" {
			required := option == "required" || !own && option == ""
			keys = append(keys, key{name: name, doc: field.Tag.Get("doc"), required: required, field: field})
		}
	}
	keysByType.Store(t, keys)
	return keys
}

func keyNames(t reflect.Type) []string {
	var names []string
	for _, k := range keysOf(t) {
		names = append(names, k.name)
	}
	return names
}
