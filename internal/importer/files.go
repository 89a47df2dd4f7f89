package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

// ScenarioFile is the baseline's name in the folder of an import.
const ScenarioFile = "baseline.scenario.yaml"

// NotesFile lists the gaps of an import, and the real names of its nodes.
const NotesFile = "NOTES.txt"

const (
	topologyFile  = "topology.yaml"
	setupFile     = "fixtures/setup.yaml"
	workloadsFile = "fixtures/workloads.yaml"
	policiesFile  = "fixtures/policies.yaml"
)

const neverCopied = `Never copied: Secrets, ConfigMaps, environment variables, commands, arguments, annotations, and the addresses of servers.
A policy that looks at those judges the copies differently. Image names and labels are copied.
Not visible through the API: the scheduler's configuration, feature gates, admission plugins and autoscalers.
`

// CheckFolder fails with [fs.ErrExist] if an import would replace a file.
func CheckFolder(folder string) error {
	for _, name := range []string{ScenarioFile, NotesFile, topologyFile, setupFile, workloadsFile, policiesFile} {
		path := filepath.Join(folder, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s: %w", path, fs.ErrExist)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

type fixtureFile struct {
	name    string
	objects []*unstructured.Unstructured
}

func (im *Import) fixtureFiles() []fixtureFile {
	workloads := make([]*unstructured.Unstructured, len(im.workloads))
	for i, w := range im.workloads {
		workloads[i] = w.object
	}
	return []fixtureFile{{setupFile, im.setup}, {workloadsFile, workloads}, {policiesFile, im.policies}}
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

type step struct {
	Name   string        `json:"name,omitempty"`
	Apply  []string      `json:"apply,omitempty"`
	Cordon string        `json:"cordon,omitempty"`
	Expect []expectation `json:"expect,omitempty"`
}

func (im *Import) steps() (steps []step) {
	for _, node := range im.cordoned {
		steps = append(steps, step{Cordon: "node/" + node})
	}
	for _, file := range im.fixtureFiles() {
		next := step{Name: strings.TrimSuffix(filepath.Base(file.name), ".yaml"), Apply: []string{file.name}}
		if file.name == workloadsFile {
			next.Expect = im.expectations
		}
		if len(file.objects) > 0 {
			steps = append(steps, next)
		}
	}
	if len(im.expectations) == 0 {
		exists := expectation{Object: "namespace/default", Matches: json.RawMessage(`{"status":{"phase":"Active"}}`)}
		steps = append(steps, step{Name: "every object was admitted, and the cluster came to rest", Expect: []expectation{exists}})
	}
	return steps
}

func (im *Import) notes() string {
	text := "Imported from Kubernetes " + im.version + ".\n\n" + neverCopied
	for _, section := range []struct {
		title string
		lines []string
	}{{"Gaps", im.Gaps}, {"Nodes that were renamed", im.renamed}} {
		if len(section.lines) > 0 {
			text += "\n" + section.title + ":\n- " + strings.Join(section.lines, "\n- ") + "\n"
		}
	}
	return text
}

// Write creates the files of the import. It replaces none, and leaves none behind if it fails.
func (im *Import) Write(folder string) (err error) {
	files := map[string][]byte{NotesFile: []byte(im.notes())}
	var problems [3]error
	files[topologyFile], problems[0] = toYAML(struct {
		header
		clusters.Topology
	}{header{scenario.APIVersion, "Topology"}, im.topology})
	files[ScenarioFile], problems[1] = toYAML(struct {
		header
		Name        string `json:"name"`
		Description string `json:"description"`
		Topology    string `json:"topology"`
		Steps       []step `json:"steps"`
	}{header{scenario.APIVersion, "Scenario"}, im.name, "A cluster that ran " + im.version + ". " + NotesFile + " says what the copy lacks.", topologyFile, im.steps()})
	for _, file := range im.fixtureFiles() {
		if len(file.objects) > 0 && problems[2] == nil {
			files[file.name], problems[2] = toYAML(file.objects...)
		}
	}
	if err := errors.Join(problems[:]...); err != nil {
		return err
	}
	var created []string
	defer func() {
		for i := 0; err != nil && i < len(created); i++ {
			_ = os.Remove(created[i])
		}
	}()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		created = append(created, path)
		_, err = file.Write(content)
		if err = cmp.Or(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// toYAML goes by way of JSON, for the types' JSON names in their own order.
func toYAML[T any](documents ...T) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		var node yaml.Node
		encoded, err := json.Marshal(document)
		if err = cmp.Or(err, yaml.Unmarshal(encoded, &node), restyle(&node), encoder.Encode(&node)); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// restyle drops the braces, and the quotes that no YAML reader needs.
func restyle(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
		return node.Encode(node.Value)
	}
	node.Style = 0
	for _, child := range node.Content {
		if err := restyle(child); err != nil {
			return err
		}
	}
	return nil
}
