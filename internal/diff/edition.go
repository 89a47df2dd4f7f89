package diff

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// edition reads the files of a checkout by the paths that they have today.
type edition struct {
	checkout
	name          string
	scenarioFiles []string

	mu sync.Mutex
	// edited says, by name, why a scenario is not the one that the revision has.
	edited map[string]string
	// added has the topologies and other settings that the revision lacks.
	added []string
}

// locate returns the file to read for a path, and whether the revision has it. One outside the repository is today's.
func (e *edition) locate(path string) (copied string, exists bool) {
	inner, found := e.tracked(path)
	if !found {
		return path, true
	}
	copied = filepath.Join(e.folder, inner)
	_, err := os.Stat(copied)
	return copied, !errors.Is(err, fs.ErrNotExist)
}

// Fixture implements [scenario.Edition].
func (e *edition) Fixture(reader manifest.Reader, path string) (manifest.Set, error) {
	if reader.Repo != "" || manifest.IsAddress(path) {
		return reader.Read(path)
	}
	copied, exists := e.locate(path)
	if !exists {
		return manifest.Set{Notes: []result.Note{{Source: result.Position{File: path}, Message: "this fixture does not exist at " + e.name}}}, nil
	}
	set, err := reader.Read(copied)
	for i := range set.Objects {
		set.Objects[i].Source.File = respell(set.Objects[i].Source.File, copied, path)
	}
	return manifest.Set{Objects: set.Objects}, e.placed(err, copied, path)
}

// Values implements [scenario.Edition]. A file that the revision lacks sets nothing.
func (e *edition) Values(path string) (manifest.Values, error) {
	copied, exists := e.locate(path)
	if !exists {
		return nil, nil
	}
	values, err := manifest.ReadValues(copied)
	return values, e.placed(err, copied, path)
}

// Documents implements [scenario.Edition].
func (e *edition) Documents(path string) ([]manifest.Node, error) {
	copied, exists := e.locate(path)
	then, err := manifest.ReadFile(copied)
	for i := range then {
		then[i].File = path
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case slices.Contains(e.scenarioFiles, path):
		// If the revision's text cannot be read, it has no scenario.
		today, err := manifest.ReadFile(path)
		for i := range today {
			today[i] = e.graft(today[i], then)
		}
		return today, err
	case !exists:
		e.added = append(e.added, manifest.Absolute(path))
		return manifest.ReadFile(path)
	}
	return then, e.placed(err, copied, path)
}

// graft gives today's scenario the topology, the assumptions and the charts' settings that its namesake had.
// Its steps stay, so that the sides can be compared one by one.
func (e *edition) graft(today manifest.Node, then []manifest.Node) manifest.Node {
	name := textOf(today, "name")
	at := slices.IndexFunc(then, func(old manifest.Node) bool { return textOf(old, "name") == name })
	if at < 0 {
		e.edited[name] = "the scenario is not in that file at " + e.name
		return today
	}
	old := then[at]
	root := &yaml.Node{Kind: yaml.MappingNode, Line: today.Line}
	isSetting := func(field manifest.Field) bool { return field.Key.Value == "topology" || field.Key.Value == "assume" }
	for _, field := range slices.DeleteFunc(today.Fields(), isSetting) {
		root.Content = append(root.Content, field.Key.Node, field.Value.Node)
	}
	for _, field := range old.Fields() {
		if isSetting(field) {
			root.Content = append(root.Content, field.Key.Node, field.Value.Node)
		}
	}
	oldCharts := chartsOf(old)
	for _, chart := range chartsOf(today) {
		at := slices.IndexFunc(oldCharts, func(other manifest.Node) bool {
			return textOf(other, "chart") == textOf(chart, "chart") && textOf(other, "release") == textOf(chart, "release")
		})
		if at >= 0 {
			chart.Content = oldCharts[at].Content
			oldCharts = slices.Delete(oldCharts, at, at+1)
		}
	}
	steps := both(pair[manifest.Node]{old, today}, func(root manifest.Node) any {
		content, _ := valueOf(root, "steps").JSON()
		return content
	})
	if !reflect.DeepEqual(steps[from], steps[to]) {
		e.edited[name] = "its steps have been edited since " + e.name
	}
	return manifest.Node{Node: root, File: today.File}
}

func chartsOf(root manifest.Node) (charts []manifest.Node) {
	for _, step := range valueOf(root, "steps").Items() {
		apply := valueOf(step, "apply")
		for _, item := range append(apply.Items(), apply) {
			if textOf(item, "chart") != "" && textOf(item, "kind") == "" {
				charts = append(charts, item)
			}
		}
	}
	return charts
}

// valueOf is an empty value if the map lacks the key.
func valueOf(node manifest.Node, key string) manifest.Node {
	if field, found := node.Field(key); found {
		return field.Value
	}
	return manifest.Node{Node: &yaml.Node{Kind: yaml.ScalarNode}}
}

func textOf(node manifest.Node, key string) string { return valueOf(node, key).Value }

// respell turns the name of a file at or near the copy into the one that it has today.
func respell(file, copied, path string) string {
	if relative, err := filepath.Rel(copied, file); err == nil {
		return filepath.Join(path, relative)
	}
	return file
}

func (e *edition) placed(err error, copied, path string) error {
	var errs manifest.Errors
	errs.Add(result.Position{File: copied}, err)
	for i := range errs {
		errs[i].Source.File = respell(errs[i].Source.File, copied, path)
		errs[i].Message = "at " + e.name + ": " + strings.ReplaceAll(errs[i].Message, e.folder, e.repository)
	}
	return errs.Err()
}
