package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/scenariofile"
)

// ScenarioFile is the baseline's name in the folder of an import.
const ScenarioFile = "baseline.scenario.yaml"

// NotesFile lists the gaps of an import, and the real names of its nodes.
const NotesFile = "NOTES.txt"

const (
	topologyFile  = "topology.yaml"
	setupFile     = "fixtures/setup.yaml"
	workloadsFile = "fixtures/workloads.yaml"
	waitingFile   = "fixtures/waiting.yaml"
	policiesFile  = "fixtures/policies.yaml"
)

const neverCopied = `Never copied: Secrets, ConfigMaps, environment variables, commands, arguments, annotations, and the addresses of servers.
A policy that looks at those judges the copies differently. Image names and labels are copied.
Not visible through the API: the scheduler's configuration, feature gates, admission plugins and autoscalers.
`

// CheckFolder fails with [fs.ErrExist] if an import would replace a file.
func CheckFolder(folder string) error {
	for _, name := range []string{ScenarioFile, NotesFile, topologyFile, setupFile, workloadsFile, waitingFile, policiesFile} {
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
	placed, waiting := im.phases()
	return []fixtureFile{
		{setupFile, im.setup},
		{workloadsFile, placed},
		{waitingFile, append(waiting, im.autoscalers...)},
		{policiesFile, im.policies},
	}
}

// steps also returns the one after which every workload is there, or -1.
func (im *Import) steps() (steps []scenariofile.Step, placed int) {
	placed = -1
	for _, file := range im.fixtureFiles() {
		if file.name == waitingFile {
			for _, node := range im.cordoned {
				steps = append(steps, scenariofile.Step{Cordon: "node/" + node})
			}
		}
		if len(file.objects) == 0 {
			continue
		}
		if file.name == workloadsFile || file.name == waitingFile {
			placed = len(steps)
		}
		name := strings.TrimSuffix(filepath.Base(file.name), ".yaml")
		steps = append(steps, scenariofile.Step{Name: name, Apply: []scenariofile.Fixture{{Path: file.name}}})
	}
	if len(im.expectations) > 0 {
		steps[placed].Expect = im.expectations
		return steps, placed
	}
	exists := &scenario.ExpectObject{
		Ref:     scenario.Ref{Kind: "namespace", Name: "default"},
		Matches: json.RawMessage(`{"status":{"phase":"Active"}}`),
	}
	last := scenariofile.Step{Name: "every object was admitted, and the cluster came to rest", Expect: []scenario.Expectation{exists}}
	return append(steps, last), placed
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
func (im *Import) Write(folder string) error {
	steps, _ := im.steps()
	baseline := scenariofile.Scenario{
		Name: im.name, Description: "A cluster that ran " + im.version + ". " + NotesFile + " says what the copy lacks.",
		TopologyFile: topologyFile, Steps: steps,
	}
	files := map[string][]byte{
		filepath.Join(folder, NotesFile):    []byte(im.notes()),
		filepath.Join(folder, topologyFile): scenariofile.Topology(im.topology),
		filepath.Join(folder, ScenarioFile): baseline.Marshal(),
	}
	for _, file := range im.fixtureFiles() {
		if len(file.objects) > 0 {
			files[filepath.Join(folder, file.name)] = scenariofile.Objects(file.objects)
		}
	}
	return scenariofile.Create(files)
}
