package components

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options configure a Store. The zero value is the user's own cache, with no progress shown.
type Options struct {
	// Dir is the cache. It defaults to $LANDFALL_CACHE, or else landfall in the user's cache folder.
	Dir string
	// Progress, if set, hears of builds, downloads and waits. Calls never overlap.
	Progress func(Event)
}

// Store is a cache of components. Any number of goroutines and processes may share one.
type Store struct {
	dir        string
	bundle     *Store
	progress   func(Event)
	progressMu sync.Mutex
	beat       time.Duration

	patches        memo // by component and minor version, so that a run sees one patch throughout
	folderVersions memo // by fingerprint
}

// Open returns the store in a folder. It touches nothing on disk.
func Open(options Options) (*Store, error) {
	dir := cmp.Or(options.Dir, os.Getenv("LANDFALL_CACHE"))
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("no folder for the cache, so set LANDFALL_CACHE: %w", err)
		}
		dir = filepath.Join(base, "landfall")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &Store{dir: dir, bundle: bundled(), progress: options.Progress, beat: 10 * time.Second}, nil
}

// Dir returns the absolute path of the cache.
func (s *Store) Dir() string { return s.dir }

// SeedsDir returns the folder in the cache for saved etcd data. The store never writes to it, and Prune clears it.
func (s *Store) SeedsDir() string { return filepath.Join(s.dir, "seeds") }

// Get returns a version of a component, as Resolve reads it, with its assets and the programs named. It builds
// those that are missing or damaged. When all are cached and the version is exact or empty, it only reads: it
// needs no Go, no network and no lock.
func (s *Store) Get(ctx context.Context, c Component, version string, programs ...string) (Install, error) {
	return s.get(ctx, c, version, order{programs: programs})
}

// InstallAll is Get for the component's default programs. It also reads every cached file against its checksum,
// and so finds damage that Get does not.
func (s *Store) InstallAll(ctx context.Context, c Component, version string) (Install, error) {
	return s.get(ctx, c, version, order{programs: c.DefaultPrograms(), verify: true})
}

// order says which files a slot must hold, and where those that it lacks come from.
type order struct {
	programs []string
	verify   bool    // compare checksums as well as sizes
	mirror   *mirror // nil to build
}

func (s *Store) get(ctx context.Context, c Component, version string, want order) (Install, error) {
	version, err := s.Resolve(ctx, c, version)
	if err != nil {
		return Install{}, err
	}
	if err := c.checkPrograms(want.programs); err != nil {
		return Install{}, err
	}
	if IsFolder(version) {
		return s.fromFolder(ctx, c, version, want.programs)
	}
	var damage []string
	for _, source := range s.sources() {
		at := source.slot(thisPlatform, c, version)
		lacking, damaged := at.lacks(want)
		if len(lacking) == 0 {
			return at.install(), nil
		}
		damage = append(damage, damaged...)
	}
	at := s.slot(thisPlatform, c, version)
	s.sweep()
	err = s.whileLocked(ctx, at, func() error { return s.fill(ctx, at, want) })
	switch {
	case err == nil:
		return at.install(), nil
	case len(damage) > 0:
		return Install{}, fmt.Errorf("%s, and installing %s again failed: %w", strings.Join(damage, "; "), at, s.withRemedy(err))
	}
	return Install{}, fmt.Errorf("cannot install %s: %w", at, s.withRemedy(err))
}

// lacks returns the files of the order that must be installed, and what is wrong with those that once were.
func (s slot) lacks(want order) (names, damage []string) {
	files := s.manifest()
	for _, name := range s.component.files(want.programs) {
		recorded, ok := files[name]
		if !ok || want.mirror != nil && !recorded.Official {
			names = append(names, name)
			continue
		}
		problem := s.damage(name, recorded)
		if problem == "" && want.verify {
			if found, err := describe(s.path(name)); err != nil || found.SHA256 != recorded.SHA256 {
				problem = s.path(name) + " is damaged (its checksum has changed)"
			}
		}
		if problem != "" {
			names, damage = append(names, name), append(damage, problem)
		}
	}
	return names, damage
}

// files names what a slot holds for these programs: each of them once, and the assets.
func (c Component) files(programs []string) []string {
	var names []string
	for _, p := range recipes[c].programs {
		if slices.Contains(programs, p.name) {
			names = append(names, p.name)
		}
	}
	if len(recipes[c].assets) > 0 {
		names = append(names, assetsName)
	}
	return names
}

// fill installs what the slot lacks. The caller holds its lock.
func (s *Store) fill(ctx context.Context, at slot, want order) (err error) {
	// Zip files and CI artifacts drop the permission to execute, and giving it back needs no build. If that
	// fails, the program still counts as damaged.
	for _, name := range want.programs {
		if info, err := os.Stat(at.path(name)); err == nil && info.Mode()&0o100 == 0 {
			_ = os.Chmod(at.path(name), info.Mode()|0o111)
		}
	}
	// Another run may have done the work while this one waited for the lock.
	names, damage := at.lacks(want)
	if len(names) == 0 {
		return nil
	}
	for _, problem := range damage {
		s.report(at.event(Notice, problem))
	}

	if err := os.RemoveAll(at.work()); err != nil {
		return err
	}
	if err := os.Mkdir(at.work(), 0o755); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(at.work())) }()

	produce, doing := build, describeBuild(names)
	if want.mirror != nil {
		produce, doing = want.mirror.download, "downloading "+strings.Join(names, ", ")+" from "+want.mirror.base.Redacted()
	}
	start, work := time.Now(), new(tally)
	s.report(at.event(Started, doing))
	stop := s.heartbeat(at.event(Working, ""), work)
	if err = produce(ctx, at, names, work); err == nil {
		err = at.commit(names, want.mirror != nil)
	}
	stop()
	if err != nil {
		return err
	}
	done := at.event(Done, "")
	done.Elapsed = time.Since(start)
	s.report(done)
	return nil
}
