package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
)

// Node is a value of a document that [Parse] has checked, and the file that it is in.
type Node struct {
	*yaml.Node
	File string
}

// Field is one entry of a map.
type Field struct{ Key, Value Node }

// Position is where the node is written.
func (n Node) Position() result.Position { return result.Position{File: n.File, Line: n.Line} }

// Resolve follows an alias.
func (n Node) Resolve() Node {
	if n.Kind == yaml.AliasNode {
		n.Node = n.Alias
	}
	return n
}

// IsNull reports whether the value is left out, or written as null or ~.
func (n Node) IsNull() bool { return n.ShortTag() == "!!null" && n.Resolve().Kind == yaml.ScalarNode }

// Describe names the sort of value, for a message that must not quote it.
func (n Node) Describe() string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a map"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case n.IsNull():
		return "nothing"
	}
	return "a single value"
}

// Items lists the elements of a list, with aliases followed. Any other value has none.
func (n Node) Items() []Node {
	if n.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]Node, len(n.Content))
	for i := range n.Content {
		items[i] = n.child(i)
	}
	return items
}

// Fields lists the entries of a map in file order, with aliases followed and << merged in.
// Any other value has none.
func (n Node) Fields() []Field {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	fields := make([]Field, 0, len(n.Content)/2)
	var taken map[string]bool
	for i := 0; i < len(n.Content); i += 2 {
		if !isMerge(n.Content[i]) {
			fields = append(fields, Field{Key: n.child(i), Value: n.child(i + 1)})
			continue
		}
		if taken == nil {
			taken = map[string]bool{}
			for j := 0; j < len(n.Content); j += 2 {
				taken[n.child(j).Value] = true
			}
		}
		for _, source := range n.child(i + 1).mergeSources() {
			for _, field := range source.Fields() {
				if !taken[field.Key.Value] {
					taken[field.Key.Value] = true
					fields = append(fields, field)
				}
			}
		}
	}
	return fields
}

// Field finds an entry of a map.
func (n Node) Field(key string) (Field, bool) {
	fields := n.Fields()
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Key.Value == key }); i >= 0 {
		return fields[i], true
	}
	return Field{}, false
}

func (n Node) child(i int) Node { return Node{Node: n.Content[i], File: n.File}.Resolve() }

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" && key.Value == "<<" }

func (n Node) mergeSources() []Node {
	if n = n.Resolve(); n.Kind == yaml.SequenceNode {
		return n.Items()
	}
	return []Node{n}
}

// JSON returns the value as kubectl would send it, in the types of an unstructured object.
// Any error is of type [Errors].
func (n Node) JSON() (any, error) {
	var errs Errors
	value := n.Resolve().convert(&errs)
	return value, errs.Err()
}

func (n Node) convert(errs *Errors) any {
	switch n.Kind {
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i := range list {
			list[i] = n.child(i).convert(errs)
		}
		return list
	case yaml.MappingNode:
		fields := n.Fields()
		object := make(map[string]any, len(fields))
		for _, field := range fields {
			key := field.Key.key(errs)
			if _, repeated := object[key]; repeated {
				errs.Addf(field.Key.Position(), "key %q is repeated: kubectl reads %q and an earlier key alike; quote them", key, field.Key.Value)
			}
			object[key] = field.Value.convert(errs)
		}
		return object
	default:
		return n.scalar(errs)
	}
}

func (n Node) key(errs *Errors) string {
	switch key := n.scalar(errs).(type) {
	case string:
		return key
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32)
	case nil:
		errs.Addf(n.Position(), "a key must not be null; quote it")
		return ""
	default:
		return fmt.Sprint(key)
	}
}

// booleans are the words that YAML 1.1, which kubectl reads, has beyond true and false.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (n Node) scalar(errs *Errors) any {
	tag := n.ShortTag()
	if value, ok := booleans[n.Value]; ok && (n.Style == 0 || tag == "!!bool") {
		return value
	}
	switch tag {
	case "!!bool", "!!int", "!!float", "!!null", "!!binary":
	default:
		return n.Value
	}
	var value any
	if err := n.Decode(&value); err != nil {
		errs.Addf(n.Position(), "the value is not a valid %s", tag)
		return ""
	}
	switch number := value.(type) {
	case int:
		return int64(number)
	case uint64:
		return float64(number)
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			errs.Addf(n.Position(), "the value is read as a number that JSON does not have; quote it")
			return ""
		}
		// JSON does not tell 1.0 from 1.
		if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
			return whole
		}
	}
	return value
}
