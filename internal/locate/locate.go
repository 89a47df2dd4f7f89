// Package locate finds the line at which a part of an object is written.
package locate

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// Locator holds the maps of each file by their line.
type Locator map[string]map[int][]manifest.Node

func (l Locator) mapsOf(file string) map[int][]manifest.Node {
	if maps, known := l[file]; known {
		return maps
	}
	maps := map[int][]manifest.Node{}
	var walk func(node *yaml.Node)
	walk = func(node *yaml.Node) {
		if node.Kind == yaml.MappingNode {
			maps[node.Line] = append(maps[node.Line], manifest.Node{Node: node, File: file})
		}
		for _, child := range node.Content {
			walk(child)
		}
	}
	// A folder, or a file that is not YAML, has no rule in it.
	roots, _ := manifest.ReadFile(file)
	for _, root := range roots {
		walk(root.Node)
	}
	l[file] = maps
	return maps
}

// Find is Locate for a path that the object may not have.
func (l Locator) Find(object scenario.Object, path, files []string) (result.Position, bool) {
	if len(path) == 0 || valueAt(object.Object, path) == nil {
		return result.Position{}, false
	}
	return l.Locate(object, path, files), true
}

func valueAt(value any, path []string) any {
	for _, step := range path {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			value = items[i]
		}
	}
	return value
}

// Locate gives the line of the rule at a path of an object. Where kustomize put it there, that is
// a patch among the files that has the same rule, or else as near as the object's own file leads.
func (l Locator) Locate(object scenario.Object, path, files []string) result.Position {
	rule := valueAt(object.Object, path)
	nearest := object.Source
	for _, root := range l.mapsOf(object.Source.File)[object.Source.Line] {
		if kind, ok := root.Field("kind"); ok && kind.Value.Value == object.GetKind() {
			at, exact := follow(root, path, rule)
			if nearest = cmp.Or(at, nearest); exact {
				return nearest
			}
		}
	}
	for _, file := range files {
		best := result.Position{}
		for _, maps := range l.mapsOf(file) {
			for _, root := range maps {
				if at, exact := follow(root, path, rule); exact && (best.Line == 0 || at.Line < best.Line) && isPatchOf(root, object) {
					best = at
				}
			}
		}
		if best.Line > 0 {
			return result.Position{File: shown(file), Line: best.Line}
		}
	}
	return nearest
}

func isPatchOf(root manifest.Node, object scenario.Object) bool {
	kind, _ := root.Field("kind")
	metadata, named := root.Field("metadata")
	if !named || kind.Value.Node == nil || kind.Value.Value != object.GetKind() {
		return false
	}
	name, named := metadata.Value.Field("name")
	return named && strings.Contains(object.GetName(), name.Value.Value)
}

// follow goes down a path as far as it was written, and reports whether the value is at its end.
// It tries a list's other items too, since a patch shifts them.
func follow(node manifest.Node, path []string, value any) (at result.Position, exact bool) {
	if len(path) == 0 {
		written, err := node.JSON()
		return result.Position{}, err == nil && reflect.DeepEqual(written, value)
	}
	if field, ok := node.Field(path[0]); ok {
		at, exact = follow(field.Value, path[1:], value)
		return cmp.Or(at, field.Key.Position()), exact
	}
	items := node.Items()
	if i, err := strconv.Atoi(path[0]); err == nil && i < len(items) {
		items[0], items[i] = items[i], items[0]
	}
	for _, item := range items {
		if at, exact = follow(item, path[1:], value); exact {
			return cmp.Or(at, item.Position()), true
		}
	}
	return result.Position{}, false
}

// shown spells an absolute path from the working directory.
func shown(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil {
			return relative
		}
	}
	return path
}
