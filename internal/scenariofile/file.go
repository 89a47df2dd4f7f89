// Package scenariofile writes new scenario and topology files, and edits the expectations of those
// that exist.
package scenariofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

// Scenario is a scenario as its file has it, with its fixtures named and not read.
type Scenario struct {
	Name        string `key:"name,required"`
	Description string `key:"description"`
	// TopologyFile, if set, stands in place of Topology.
	TopologyFile string `key:"topology"`
	Topology     clusters.Topology
	// Assume adds to what the topology file assumes.
	Assume []string `key:"assume"`
	Steps  []Step
}

// Step has the actions that Landfall writes by itself.
type Step struct {
	Name         string                 `key:"name"`
	Cluster      string                 `key:"cluster"`
	Apply        []Fixture              `key:"apply"`
	Cordon       string                 `key:"cordon"`
	FailNodes    *scenario.NodeTargets  `key:"failNodes"`
	ReplaceNodes *scenario.NodeTargets  `key:"replaceNodes"`
	Restart      string                 `key:"restart"`
	Scale        json.RawMessage        `key:"scale"`
	Disconnect   string                 `key:"disconnect"`
	Namespace    string                 `key:"namespace"`
	Expect       []scenario.Expectation `key:"expect"`
}

// Fixture is one entry of an apply: a path or, if that is empty, a map that is written in place.
type Fixture struct {
	Path   string
	Inline json.RawMessage
}

// Marshal returns the text of the file.
func (s Scenario) Marshal() []byte {
	root := document("Scenario", entries(reflect.ValueOf(s)))
	if s.TopologyFile == "" {
		topology := fromJSON(s.Topology)
		for _, entry := range cmp.Or(valueOf(topology, "nodes"), &yaml.Node{}).Content {
			entry.Style = yaml.FlowStyle
		}
		cmp.Or(valueOf(topology, "assume"), &yaml.Node{}).Style = yaml.FlowStyle
		root.Content = append(root.Content, text("topology"), topology)
	}
	steps := &yaml.Node{Kind: yaml.SequenceNode}
	for _, step := range s.Steps {
		steps.Content = append(steps.Content, &yaml.Node{Kind: yaml.MappingNode, Content: entries(reflect.ValueOf(step))})
	}
	root.Content = append(root.Content, text("steps"), steps)
	return Documents(root)
}

// Topology returns the text of a file of kind Topology.
func Topology(topology clusters.Topology) []byte {
	return Documents(document("Topology", fromJSON(topology).Content))
}

// Objects returns the text of a fixture.
func Objects(objects []*unstructured.Unstructured) []byte {
	nodes := make([]*yaml.Node, len(objects))
	for i, object := range objects {
		nodes[i] = fromJSON(object)
	}
	return Documents(nodes...)
}

// Documents returns the text of a file with the given documents.
func Documents(nodes ...*yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	// A tree of scalars, lists and maps always encodes.
	for _, node := range nodes {
		_ = encoder.Encode(node)
	}
	_ = encoder.Close()
	return out.Bytes()
}

func document(kind string, content []*yaml.Node) *yaml.Node {
	head := []*yaml.Node{text("apiVersion"), text(scenario.APIVersion), text("kind"), text(kind)}
	return &yaml.Node{Kind: yaml.MappingNode, Content: append(head, content...)}
}

func fixtureList(fixtures []Fixture) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, fixture := range fixtures {
		node := text(fixture.Path)
		if fixture.Path == "" {
			node = encode(reflect.ValueOf(fixture.Inline))
		}
		list.Content = append(list.Content, node)
	}
	return list
}

// fromJSON keeps a value's JSON names and their order. It takes only types that always marshal.
func fromJSON[T clusters.Topology | *unstructured.Unstructured | json.RawMessage](value T) *yaml.Node {
	data, _ := json.Marshal(value)
	var parsed yaml.Node
	if yaml.Unmarshal(data, &parsed) != nil || len(parsed.Content) == 0 {
		return flow(yaml.MappingNode)
	}
	restyle(parsed.Content[0])
	return parsed.Content[0]
}

// restyle drops the braces, and the quotes that no YAML reader needs.
func restyle(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
		_ = node.Encode(node.Value)
		return
	}
	node.Style = 0
	for _, child := range node.Content {
		restyle(child)
	}
}

// Create writes new files, by their paths. It replaces none, and leaves none behind if it fails.
func Create(files map[string][]byte) error {
	var created []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := create(path, files[path]); err != nil {
			for _, path := range created {
				_ = os.Remove(path)
			}
			return err
		}
		created = append(created, path)
	}
	return nil
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
