package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/landfall/landfall/harness/result"
)

// Read reads the objects of a file, a kustomization, or the YAML and JSON files of a folder in
// order of name. If path itself cannot be read the error is an [os.PathError]; otherwise it is of
// type [Errors].
func Read(path string) (Set, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Set{}, err
	case info.IsDir():
		return readFolder(path)
	case isKustomization(path):
		return build(path)
	}
	data, err := readBytes(path)
	if err != nil {
		return Set{}, err
	}
	set, err := ParseObjects(path, data)
	set.Files = []string{Absolute(path)}
	return set, err
}

func readFolder(folder string) (Set, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return Set{}, err
	}
	if i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return isKustomization(entry.Name()) }); i >= 0 {
		return build(filepath.Join(folder, entries[i].Name()))
	}
	set := Set{Files: []string{Absolute(folder)}}
	var errs Errors
	for _, entry := range entries {
		at := result.Position{File: filepath.Join(folder, entry.Name())}
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			message := fmt.Sprintf("skipped the subfolder %s; name it to apply it", at.File)
			set.Notes = append(set.Notes, result.Note{Message: message, Source: result.Position{File: folder}})
		case IsManifest(entry.Name()):
			inner, err := Read(at.File)
			errs.Add(at, err)
			set.Append(inner)
		}
	}
	return set, errs.Err()
}

// IsManifest reports whether a file of this name is read from a folder.
func IsManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Absolute is the form in which [Set] records a path. Without a working directory it is path.
func Absolute(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
