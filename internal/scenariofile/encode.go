package scenariofile

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/scenario"
)

// expectList returns expectations as the list under a step's expect, with one field on each line.
func expectList(expectations []scenario.Expectation) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, e := range expectations {
		fields := entries(reflect.ValueOf(e).Elem())
		// The subject reads best first, though the cluster is declared before it.
		if e.Common().Cluster != "" {
			fields = slices.Concat(fields[2:4], fields[:2], fields[4:])
		}
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: fields})
	}
	return list
}

// entries are the keys and values of a struct, named by the tags that its reader goes by.
func entries(value reflect.Value) []*yaml.Node {
	var content []*yaml.Node
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, option, _ := strings.Cut(field.Tag.Get("key"), ",")
		if inner := value.FieldByIndex(field.Index); key != "" && (option == "required" || !inner.IsZero()) {
			content = append(content, text(key), encode(inner))
		}
	}
	return content
}

func encode(value reflect.Value) *yaml.Node {
	switch v := value.Interface().(type) {
	case scenario.Count:
		return encodeCount(v)
	case scenario.NodeSet:
		if v.Selector != nil {
			return text(v.Selector.String())
		}
		return encode(reflect.ValueOf(v.Names))
	case *scenario.NodeTargets:
		return encode(value.Elem())
	case scenario.NodeTargets:
		if len(v.Names) == 1 {
			return text(v.String())
		}
		return encode(reflect.ValueOf(v.NodeSet))
	case scenario.PodSet:
		return encodePodSet(v)
	case []scenario.Expectation:
		return expectList(v)
	case []Fixture:
		return fixtureList(v)
	case []scenario.Because:
		return encodeCauses(v)
	case json.RawMessage:
		node := fromJSON(v)
		node.Style = yaml.FlowStyle
		return node
	case int:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(v)}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(v)}
	case map[string]scenario.Count:
		node := flow(yaml.MappingNode)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			node.Content = append(node.Content, text(name), encodeCount(v[name]))
		}
		return node
	case interface{ String() string }:
		return text(v.String())
	}
	switch value.Kind() {
	case reflect.Pointer:
		return encode(value.Elem())
	case reflect.Struct:
		return flow(yaml.MappingNode, entries(value)...)
	case reflect.Slice:
		node := flow(yaml.SequenceNode)
		for i := range value.Len() {
			node.Content = append(node.Content, encode(value.Index(i)))
		}
		return node
	default:
		return text(value.String())
	}
}

func encodeCount(count scenario.Count) *yaml.Node {
	if count.Min != nil && count.Max != nil && *count.Min == *count.Max {
		return encode(reflect.ValueOf(count.Min))
	}
	return flow(yaml.MappingNode, entries(reflect.ValueOf(struct {
		Min *int `key:"min"`
		Max *int `key:"max"`
	}(count)))...)
}

func encodePodSet(set scenario.PodSet) *yaml.Node {
	if set.All && set.Namespace == "" {
		return text("all")
	}
	if set.All {
		return flow(yaml.MappingNode, text("namespace"), text(set.Namespace))
	}
	if set.Selector == nil {
		return text(set.Ref.String())
	}
	node := flow(yaml.MappingNode, text("selector"), text(set.Selector.String()))
	if set.Namespace != "" {
		node.Content = append(node.Content, text("namespace"), text(set.Namespace))
	}
	return node
}

func encodeCauses(causes []scenario.Because) *yaml.Node {
	node := flow(yaml.SequenceNode)
	for _, because := range causes {
		if node.Content = append(node.Content, text(string(because.Cause))); because.Nodes != nil {
			node.Kind, node.Content = yaml.MappingNode, append(node.Content, encode(reflect.ValueOf(because.Nodes)))
		}
	}
	return node
}

// text is quoted if any YAML reader would take it for something else.
func text(value string) *yaml.Node {
	node := &yaml.Node{}
	_ = node.Encode(value)
	if strings.Contains(value, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func flow(kind yaml.Kind, content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: kind, Style: yaml.FlowStyle, Content: content}
}

// inline writes a value on one line, in a form that may stand inside brackets too.
func inline(node *yaml.Node) string {
	// A tree of scalars, lists and maps always encodes.
	data, _ := yaml.Marshal(flow(yaml.SequenceNode, node))
	return string(data[1 : len(data)-2])
}

// Quote writes text as a value that may stand anywhere on one line.
func Quote(value string) string { return inline(text(value)) }
