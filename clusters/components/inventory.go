package components

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Entry describes one version of a component in the cache.
type Entry struct {
	Component Component
	Version   string
	Platform  string // such as linux-amd64
	Programs  []string
	Bytes     int64
	Official  bool     // some program was downloaded, not built
	Bundled   bool     // it came with the executable, and is not in the cache
	Damage    []string // one sentence for each file that is no longer as it was installed
}

// List returns what is installed, for every platform, by component and then from the oldest version. What is
// bundled comes last.
func (s *Store) List() (entries []Entry, err error) {
	for _, source := range s.sources() {
		slots, unread := source.slots()
		entries, err = append(entries, entriesOf(slots, source != s)...), errors.Join(err, unread)
	}
	return entries, err
}

func entriesOf(slots []slot, bundled bool) (entries []Entry) {
	for _, at := range slots {
		files := at.manifest()
		if len(files) == 0 {
			continue
		}
		entry := Entry{Component: at.component, Version: at.version, Platform: at.platform, Programs: at.programs(), Bundled: bundled}
		for _, name := range at.component.files(entry.Programs) {
			entry.Bytes += files[name].Size
			entry.Official = entry.Official || files[name].Official
			if problem := at.damage(name, files[name]); problem != "" {
				entry.Damage = append(entry.Damage, problem)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

// Pruned says what Prune did.
type Pruned struct {
	Removed []string // in words, such as "kubernetes 1.34.3"
	Busy    []string // left alone, because another run is installing them
	Bytes   int64
}

// Prune removes saved etcd data, what interrupted installs left, and every version but the defaults; with all,
// those too. It leaves any file that is not the store's own.
func (s *Store) Prune(all bool) (Pruned, error) {
	var pruned Pruned
	remove := func(dir, what string) error {
		if !isDir(dir) {
			return nil
		}
		size := diskUsage(dir)
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		pruned.Removed, pruned.Bytes = append(pruned.Removed, what), pruned.Bytes+size
		return nil
	}
	slots, err := s.slots()
	errs := []error{err}
	for _, at := range slots {
		name := at.String()
		if at.platform != thisPlatform {
			name += " for " + at.platform
		}
		ran, err := at.ifIdle(func() error {
			if err := remove(at.work(), "an interrupted install of "+name); err != nil {
				return err
			}
			if !all && at.version == at.component.DefaultVersion() {
				return nil
			}
			// The manifest goes first, so that an interrupted prune leaves nothing that counts as installed.
			if err := os.RemoveAll(at.path(manifestName)); err != nil {
				return err
			}
			return remove(at.dir, name)
		})
		if !ran && err == nil {
			pruned.Busy = append(pruned.Busy, name)
		}
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, remove(s.SeedsDir(), "saved etcd data"))...); err != nil {
		return pruned, s.withRemedy(err)
	}
	return pruned, nil
}

var platformName = regexp.MustCompile(`^(linux|darwin)-[a-z0-9]+$`)

// slots finds every slot that has a folder or a work folder.
func (s *Store) slots() ([]slot, error) {
	platforms, err := subfolders(s.dir)
	if err != nil {
		return nil, err
	}
	platforms = slices.DeleteFunc(platforms, func(name string) bool { return !platformName.MatchString(name) })
	var slots []slot
	for _, c := range All() {
		for _, platform := range platforms {
			names, err := subfolders(filepath.Join(s.dir, platform, string(c)))
			if err != nil {
				return nil, err
			}
			var versions []string
			for _, name := range names {
				if version := strings.TrimSuffix(name, workSuffix); isExact(version) {
					versions = append(versions, version)
				}
			}
			slices.SortFunc(versions, compareVersions)
			for _, version := range slices.Compact(versions) {
				slots = append(slots, s.slot(platform, c, version))
			}
		}
	}
	return slots, nil
}

// programs names the programs that the slot's manifest lists.
func (s slot) programs() []string {
	files := s.manifest()
	var names []string
	for _, p := range recipes[s.component].programs {
		if _, ok := files[p.name]; ok {
			names = append(names, p.name)
		}
	}
	return names
}

func subfolders(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// diskUsage adds up the files that it can read.
func diskUsage(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
