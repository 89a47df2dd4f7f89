package explore

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// mentions is what a scenario's text can tell apart. Two names or label values are interchangeable
// if every place that has one also has the other.
type mentions struct {
	// places has, for each word, a sum over the sets of words that it appears in.
	places map[string]uint64
	seen   map[uint64]bool
	// computing has the text of the policies that can put a word together from parts.
	computing string
	// readsNodes is set if a policy looks at nodes, and so may tell any two apart.
	readsNodes bool
}

var (
	// A word is a name, a label's key or a value. Shorter ones hide in references and in a volume's zones.
	word, wordPart = regexp.MustCompile(`[\w./-]+`), regexp.MustCompile(`/|__`)
	aboutNodes     = regexp.MustCompile(`"(v1/)?(Node|Binding)"|"(nodes|bindings)["/]|/nodes|/binding|nodeName`)
)

func mentionsOf(scenarios ...*scenario.Scenario) *mentions {
	m := &mentions{places: map[string]uint64{}, seen: map[uint64]bool{}}
	// The scheduler spreads by these unless it is told otherwise.
	m.text(corev1.LabelHostname + " " + corev1.LabelTopologyZone)
	for _, s := range scenarios {
		m.walk(reflect.ValueOf(s.Steps))
		m.walk(reflect.ValueOf(s.Topology.Kubernetes.SchedulerConfig))
	}
	return m
}

// set notes words that one place treats alike.
func (m *mentions) set(words ...string) {
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	place := xxhash.Sum64String(strings.Join(words, " "))
	if m.seen[place] {
		return
	}
	m.seen[place] = true
	for _, one := range words {
		m.places[one] += place
		// To name a twin is to tell the node that it replaces from the others.
		for twins := place; strings.HasSuffix(one, scenario.TwinSuffix); {
			one, twins = strings.TrimSuffix(one, scenario.TwinSuffix), mix(twins)
			m.places[one] += twins
		}
	}
}

func (m *mentions) text(text string) {
	for _, whole := range word.FindAllString(text, -1) {
		m.set(whole)
		for _, part := range wordPart.Split(whole, -1) {
			m.set(part)
		}
	}
}

// walk takes every string in a value for a mention, so that a new field or action cannot be missed.
func (m *mentions) walk(value reflect.Value) {
	if !value.IsValid() || value.CanInterface() && m.special(value.Interface()) {
		return
	}
	switch value.Kind() {
	case reflect.String:
		m.text(value.String())
	case reflect.Pointer, reflect.Interface:
		m.walk(value.Elem())
	case reflect.Struct:
		for _, field := range value.Fields() {
			m.walk(field)
		}
	case reflect.Slice:
		for _, item := range value.Seq2() {
			m.walk(item)
		}
	case reflect.Map:
		for key, item := range value.Seq2() {
			m.walk(key)
			m.walk(item)
		}
	}
}

// special takes the values that say more, or less, than their strings do.
func (m *mentions) special(value any) bool {
	switch value := value.(type) {
	case result.Position:
	case scenario.Apply:
		for _, object := range value.Known() {
			m.walk(reflect.ValueOf(object.Unstructured))
		}
	case scenario.NodeSet:
		m.set(value.Names...)
		m.walk(reflect.ValueOf(value.Selector))
	case labels.Requirement:
		m.text(value.Key())
		m.set(value.ValuesUnsorted()...)
	case map[string]scenario.Count:
		byCount := map[[2]int][]string{}
		for node, count := range value {
			bounds := [2]int{ptr.Deref(count.Min, -1), ptr.Deref(count.Max, -1)}
			byCount[bounds] = append(byCount[bounds], node)
		}
		for _, nodes := range byCount {
			m.set(nodes...)
		}
	case *regexp.Regexp:
		if value != nil {
			m.text(value.String())
		}
	case json.RawMessage:
		var document any
		_ = json.Unmarshal(value, &document) // what is not JSON is refused when it is sent
		m.walk(reflect.ValueOf(document))
	case []byte:
		m.text(string(value))
	case unstructured.Unstructured:
		m.policy(&value)
		m.fields(value.Object)
	case map[string]any:
		m.fields(value)
	default:
		return false
	}
	return true
}

func (m *mentions) fields(object map[string]any) {
	for key, field := range object {
		if values, isSet, _ := unstructured.NestedStringSlice(object, key); isSet && key == "values" {
			m.set(values...)
		} else if key != "containers" && key != "initContainers" && !describesSchema(key, object) {
			m.text(key)
			m.walk(reflect.ValueOf(field))
		}
	}
}

// describesSchema picks out the prose in a CRD, of which a chart can have megabytes.
func describesSchema(key string, object map[string]any) bool {
	kind, _ := object["type"].(string)
	_, isText := object[key].(string)
	return key == "description" && isText && slices.Contains([]string{"object", "array", "string", "integer", "boolean"}, kind)
}

func (m *mentions) policy(object *unstructured.Unstructured) {
	group := object.GroupVersionKind().Group
	if !strings.HasSuffix(group, "kyverno.io") && group != "admissionregistration.k8s.io" {
		return
	}
	encoded, _ := object.MarshalJSON() // it was decoded from the like
	m.readsNodes = m.readsNodes || aboutNodes.Match(encoded)
	if text := string(encoded); strings.Contains(text, "{{") || strings.Contains(text, "+ ") {
		m.computing += text
	}
}

// cares reports whether anything reads a node label.
func (m *mentions) cares(key string) bool {
	return m.places[key] != 0 || m.readsNodes || strings.Contains(m.computing, key)
}

// of is equal for the values of a label that nothing tells apart.
func (m *mentions) of(key, value string) uint64 {
	// Gt and Lt tell numbers apart without naming them.
	_, notNumber := strconv.ParseInt(value, 10, 64)
	if notNumber == nil || m.readsNodes || key != corev1.LabelHostname && strings.Contains(m.computing, key) {
		return xxhash.Sum64String(value)
	}
	return m.places[value]
}

// agree reports whether two readings say the same of every node that the steps saw.
func (m *mentions) agree(other *mentions, steps []result.Step) bool {
	same := func(key, value string) bool {
		return m.cares(key) == other.cares(key) && m.of(key, value) == other.of(key, value)
	}
	for _, step := range steps {
		for _, cluster := range step.Observation.Clusters {
			for _, node := range cluster.Nodes {
				for key, value := range node.Labels {
					if !same(key, value) || !same(corev1.LabelHostname, node.Name) {
						return false
					}
				}
			}
		}
	}
	return true
}
