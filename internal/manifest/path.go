package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Join resolves a path against a folder as the operating system does: the parent of a linked folder
// is that of its target. The result is spelt from the folder as given, where that means the same.
func Join(folder, path string) string {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(path) && folder != "" {
		path = folder + separator + path
	}
	parts := strings.Split(path, separator)
	for i, part := range slices.Backward(parts) {
		if part == ".." {
			return filepath.Join(parent(strings.Join(parts[:i+1], separator)), filepath.Join(parts[i+1:]...))
		}
	}
	return filepath.Clean(path)
}

// parent cleans a path that ends in "..".
func parent(path string) string {
	clean := filepath.Clean(path)
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return clean
	}
	meant, _ := os.Stat(target)
	spelt, _ := os.Stat(clean)
	if os.SameFile(meant, spelt) {
		return clean
	}
	return target
}

// Absolute is the form in which [Set] records a path. Without a working directory it is path.
func Absolute(path string) string {
	here, _ := os.Getwd()
	return Join(here, path)
}
