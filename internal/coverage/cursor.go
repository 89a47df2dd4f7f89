package coverage

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/internal/workload"
)

// mutation is one weakening of an object.
type mutation struct {
	// at is the rule that it is about: map keys and list indexes, from the object's root.
	at          []string
	description string
	edits       []edit
}

// edit sets a value, or removes it if the new one is nil.
type edit struct {
	path  []string
	value any
}

func (m mutation) apply(object *unstructured.Unstructured) *unstructured.Unstructured {
	var content any = object.DeepCopy().Object
	for _, e := range m.edits {
		content = e.apply(content, e.path)
	}
	changed, _ := content.(map[string]any)
	return &unstructured.Unstructured{Object: changed}
}

func (e edit) apply(value any, path []string) any {
	if len(path) == 0 {
		return e.value
	}
	if list, ok := value.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		if list[i] = e.apply(list[i], path[1:]); list[i] == nil {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	fields, ok := value.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	if fields[path[0]] = e.apply(fields[path[0]], path[1:]); fields[path[0]] == nil {
		delete(fields, path[0])
	}
	return fields
}

// cursor is a place in an object. One that leads nowhere proposes nothing, so the rules below it
// need not ask what is there.
type cursor struct {
	value any
	path  []string
	// within names the rule that the place is in, such as "rule require-team".
	within string
	found  *[]mutation
}

func (c cursor) child(step string, value any) cursor {
	c.value, c.path = value, append(slices.Clip(c.path), step)
	return c
}

func (c cursor) at(keys ...string) cursor {
	for _, key := range keys {
		fields, _ := c.value.(map[string]any)
		c = c.child(key, fields[key])
	}
	return c
}

func (c cursor) in(format string, args ...any) cursor {
	c.within = fmt.Sprintf(format, args...)
	return c
}

func (c cursor) key() string { return c.path[len(c.path)-1] }

// items leaves out an item that the list has twice, as dropping one of them changes nothing.
func (c cursor) items() []cursor {
	list, _ := c.value.([]any)
	texts, copies := make([]string, len(list)), map[string]int{}
	for i, item := range list {
		data, _ := json.Marshal(item)
		texts[i] = string(data)
		copies[texts[i]]++
	}
	var items []cursor
	for i, item := range list {
		if copies[texts[i]] == 1 {
			items = append(items, c.child(strconv.Itoa(i), item))
		}
	}
	return items
}

func (c cursor) fields() []cursor {
	fields, _ := c.value.(map[string]any)
	var all []cursor
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		all = append(all, c.at(key))
	}
	return all
}

// size is the number of entries of a list or a map.
func (c cursor) size() int {
	if value := reflect.ValueOf(c.value); value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len()
	}
	return 0
}

// isSet reports whether there is a value that could make a difference.
func (c cursor) isSet() bool {
	switch c.value.(type) {
	case []any, map[string]any:
		return c.size() > 0
	}
	return c.value != nil && !reflect.ValueOf(c.value).IsZero()
}

func (c cursor) has(word string) bool {
	list, _ := c.value.([]any)
	return slices.ContainsFunc(list, func(item any) bool { return item == word })
}

// String writes the value briefly, for a description.
func (c cursor) String() string {
	const longest = 70
	text, isText := c.value.(string)
	if !isText && c.value != nil {
		data, _ := json.Marshal(c.value)
		text = strings.NewReplacer(`":`, ": ", `"`, "", `,`, ", ").Replace(string(data))
	}
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

func (c cursor) propose(description string, edits ...edit) {
	if c.within != "" {
		description += " in " + c.within
	}
	*c.found = append(*c.found, mutation{at: c.path, description: description, edits: edits})
}

func (c cursor) to(value any) edit { return edit{c.path, value} }

func (c cursor) drop(format string, args ...any) {
	if c.isSet() {
		c.propose("drop "+fmt.Sprintf(format, args...), c.to(nil))
	}
}

// dropWhole drops a map's entry, and calls it by its key.
func (c cursor) dropWhole() { c.drop("%s %s", c.key(), c) }

// dropEach drops each item of a list that has others to go on with.
func (c cursor) dropEach(what string) {
	for _, item := range c.items() {
		if c.size() > 1 {
			item.drop("%s %s", what, item)
		}
	}
}

// dropEachOrWhole is for a list that must not be left empty.
func (c cursor) dropEachOrWhole(what string, whole cursor) {
	c.dropEach(what)
	if items := c.items(); len(items) == 1 && c.size() == 1 {
		items[0].propose(fmt.Sprintf("drop %s %s", what, items[0]), whole.to(nil))
	}
}

// requirement writes a key, an operator and its values.
func (c cursor) requirement() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", c.at("key"), c.at("operator"), c.at("values")))
}

// selector drops each requirement of a label selector.
func (c cursor) selector() {
	for _, label := range c.at("matchLabels").fields() {
		label.propose(fmt.Sprintf("drop %s=%s from %s", label.key(), label, c.key()), label.to(nil))
	}
	for _, expression := range c.at("matchExpressions").items() {
		expression.drop("%s from %s", expression.requirement(), c.key())
	}
}

// mutationsOf lists the ways to weaken an object.
func mutationsOf(object *unstructured.Unstructured) []mutation {
	var found []mutation
	root := cursor{value: object.Object, found: &found}
	spec := root.at("spec")
	switch kind := object.GroupVersionKind(); kind.Group {
	case "", "apps", "batch":
		if w, found := workload.KindNamed(kind.Kind); found {
			podSpec(kind.Kind, root.at(w.PodSpec()...))
		}
	case "kyverno.io":
		kyvernoPolicy(kind.Kind, spec)
	case "policies.kyverno.io", "admissionregistration.k8s.io":
		celPolicy(kind.Kind, spec)
	case "policy.karmada.io":
		karmadaPolicy(kind.Kind, spec)
	}
	return found
}
