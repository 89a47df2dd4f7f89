package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
)

// folderReader reads a folder and those below it.
type folderReader struct {
	Reader
	set  Set
	errs Errors
	// seen has the folders so far with their links followed, since a link may lead back up.
	seen    map[string]bool
	skipped []string
}

func (r Reader) readFolder(folder string) (Set, error) {
	f := folderReader{Reader: r, seen: map[string]bool{}}
	err := f.folder(folder)
	if err != nil {
		return f.set, err
	}
	if len(f.skipped) > 0 {
		const shown = 3
		message := "skipped what is no manifest: " + strings.Join(f.skipped[:min(shown, len(f.skipped))], ", ")
		if len(f.skipped) > shown {
			message += fmt.Sprintf(" and %d more", len(f.skipped)-shown)
		}
		f.set.Notes = append(f.set.Notes, result.Note{Message: message, Source: result.Position{File: folder}})
	}
	return f.set, f.errs.Err()
}

func (f *folderReader) folder(folder string) error {
	target, err := filepath.EvalSymlinks(Absolute(folder))
	if err != nil || f.seen[target] {
		return err
	}
	f.seen[target] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return isKustomization(entry.Name()) })
	if at >= 0 {
		return f.add(build(filepath.Join(folder, entries[at].Name())))
	}
	f.set.Files = append(f.set.Files, Absolute(folder))
	samples := kyvernoTestSamples(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case samples[path]:
			f.skipped = append(f.skipped, path)
		default:
			f.errs.Add(result.Position{File: path}, f.entry(path))
		}
	}
	return nil
}

func (f *folderReader) entry(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() && IsChart(path):
		err = f.add(f.readChart(path))
		if errors.Is(err, errLibrary) {
			return nil
		}
		return err
	case err == nil && info.IsDir():
		return f.folder(path)
	case !IsManifest(path):
		return nil
	}
	data, err := readBytes(path)
	if err != nil {
		return err
	}
	set, err := ParseObjects(path, data)
	set.Files = []string{Absolute(path)}
	if (err != nil || slices.ContainsFunc(set.Objects, isForTool)) && !holdsManifest(path, data) {
		f.skipped = append(f.skipped, path)
		return f.add(Set{Files: set.Files}, nil)
	}
	return f.add(set, err)
}

func (f *folderReader) add(set Set, err error) error {
	f.set.Append(set)
	return err
}

// toolGroups are the API groups of files that look like objects, and that only a tool reads.
var toolGroups = []string{"landfall.test", "cli.kyverno.io", "chainsaw.kyverno.io", "kuttl.dev", "kind.x-k8s.io", "skaffold"}

func isToolVersion(apiVersion string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return slices.Contains(toolGroups, group)
}

func isForTool(object Object) bool { return isToolVersion(object.GetAPIVersion()) }

// holdsManifest errs towards yes: a policy that was passed over for a typo would admit everything.
func holdsManifest(path string, data []byte) bool {
	roots, err := Parse(path, data)
	return err != nil || slices.ContainsFunc(roots, looksLikeObject)
}

func looksLikeObject(node Node) bool {
	if node.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(node.Items(), looksLikeObject)
	}
	return !isToolVersion(node.text("apiVersion")) && slices.ContainsFunc(node.Fields(), func(field Field) bool {
		return slices.Contains([]string{"apiVersion", "kind", "spec"}, field.Key.Value)
	})
}

// kyvernoTestSamples lists the files that the folder's kyverno-test.yaml tries its policies on.
func kyvernoTestSamples(folder string) map[string]bool {
	samples := map[string]bool{}
	var collect func(Node)
	collect = func(node Node) {
		if node.Kind == yaml.ScalarNode && IsManifest(node.Value) {
			samples[filepath.Join(folder, node.Value)] = true
		}
		for _, item := range node.Items() {
			collect(item)
		}
		for _, field := range node.Fields() {
			if field.Key.Value != "policies" {
				collect(field.Value)
			}
		}
	}
	for _, name := range []string{"kyverno-test.yaml", "kyverno-test.yml"} {
		// One that cannot be parsed is reported when its turn comes.
		roots, _ := ReadFile(filepath.Join(folder, name))
		for _, root := range roots {
			collect(root)
		}
	}
	return samples
}
