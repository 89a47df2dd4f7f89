package scenariofile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// Extend returns the text of a scenario that was read from a file, as it would be in another folder
// under another name, with more steps.
func Extend(s *scenario.Scenario, folder, name, description string, steps []Step) ([]byte, error) {
	roots, err := manifest.ReadFile(s.Source.File)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(roots, func(root manifest.Node) bool {
		field, named := root.Field("name")
		return named && field.Value.Resolve().Value == s.Name
	})
	if at < 0 {
		return nil, fmt.Errorf("%s no longer has the scenario %s", s.Source.File, s.Name)
	}
	m := mover{from: filepath.Dir(s.Source.File), to: manifest.Absolute(folder)}
	root := document("Scenario", []*yaml.Node{text("name"), text(name), text("description"), text(description)})
	for _, field := range roots[at].Fields() {
		if slices.Contains([]string{"apiVersion", "kind", "name", "description"}, field.Key.Value) {
			continue
		}
		value := m.move(field.Value, field.Key.Value)
		if field.Key.Value == "steps" {
			value.Style = 0
			for _, step := range steps {
				value.Content = append(value.Content, &yaml.Node{Kind: yaml.MappingNode, Content: entries(reflect.ValueOf(step))})
			}
		}
		root.Content = append(root.Content, text(field.Key.Value), value)
	}
	return Documents(root), nil
}

type mover struct{ from, to string }

// pathKeys are the keys whose values may be paths, and aboveKeys those that lead to them.
var (
	pathKeys  = []string{"topology", "schedulerConfig", "version", "apply", "delete", "chart", "values"}
	aboveKeys = []string{"steps", "topology", "kubernetes", "karmada", "kyverno", "members", "apply"}
)

// move copies the value of a key, with its aliases written out and its paths leading where they did.
func (m mover) move(node manifest.Node, key string) *yaml.Node {
	node = node.Resolve()
	moved := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	switch node.Kind {
	case yaml.MappingNode:
		_, isObject := node.Field("apiVersion")
		for _, field := range node.Fields() {
			below := field.Key.Value
			if isObject || !slices.Contains(aboveKeys, key) {
				below = ""
			}
			moved.Content = append(moved.Content, m.move(field.Key, ""), m.move(field.Value, below))
		}
	case yaml.SequenceNode:
		for _, item := range node.Items() {
			moved.Content = append(moved.Content, m.move(item, key))
		}
	default:
		if !slices.Contains(pathKeys, key) || filepath.IsAbs(node.Value) {
			break
		}
		path := manifest.Absolute(manifest.Join(m.from, node.Value))
		_, missing := os.Stat(path)
		near, err := filepath.Rel(m.to, path)
		if missing == nil && err == nil {
			return text(near)
		}
	}
	return moved
}
