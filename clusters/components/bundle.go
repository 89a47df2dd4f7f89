package components

import (
	"os"
	"path/filepath"
)

// bundleName is the folder that a release has beside its executable. It is laid out as a cache, and is only read.
const bundleName = "components"

// bundled returns the store that came with this executable, or nil.
func bundled() *Store {
	executable, err := os.Executable()
	if err == nil {
		executable, err = filepath.EvalSymlinks(executable)
	}
	dir := filepath.Join(filepath.Dir(executable), bundleName)
	if err != nil || !isDir(filepath.Join(dir, thisPlatform)) {
		return nil
	}
	return &Store{dir: dir}
}

// sources lists where an installed file may be. The cache is first, so that what a user installs wins.
func (s *Store) sources() []*Store {
	if s.bundle == nil || s.bundle.dir == s.dir {
		return []*Store{s}
	}
	return []*Store{s, s.bundle}
}

// Seeds returns the paths at which a seed of that name may be. The first is in SeedsDir.
func (s *Store) Seeds(name string) (paths []string) {
	for _, source := range s.sources() {
		paths = append(paths, filepath.Join(source.SeedsDir(), name))
	}
	return paths
}
