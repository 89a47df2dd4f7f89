package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// One save is several events. Reading waits for a quiet spell, but not for ever. This only spares
// runs: no verdict depends on it.
const (
	quiet        = 15 * time.Millisecond
	longestBurst = 500 * time.Millisecond
)

// files watches folders rather than files, since an editor saves by replacing the file.
type files struct {
	watcher *fsnotify.Watcher
	wake    chan struct{}

	mu sync.Mutex
	// names has the paths by which scenarios know each file and folder, by its path without links.
	names map[string]map[string]bool
	saved map[string]bool
	dirty bool
}

func watchFiles() (*files, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	f := &files{watcher: watcher, wake: make(chan struct{}, 1), names: map[string]map[string]bool{}, saved: map[string]bool{}}
	go func() {
		for event := range watcher.Events {
			f.note(event)
		}
	}()
	go func() {
		// Events were lost, and reading again makes up for them.
		for range watcher.Errors {
			f.mu.Lock()
			f.signal()
			f.mu.Unlock()
		}
	}()
	return f, nil
}

func (f *files) close() { _ = f.watcher.Close() }

func (f *files) note(event fsnotify.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.names[event.Name]
	if event.Op != fsnotify.Chmod {
		for name := range known {
			f.saved[name] = true
		}
	}
	info, err := os.Stat(event.Name)
	mayBeInput := manifest.IsManifest(event.Name) || err == nil && info.IsDir()
	if known != nil || mayBeInput && !strings.HasPrefix(filepath.Base(event.Name), ".") {
		f.signal()
	}
}

func (f *files) signal() {
	f.dirty = true
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// changed reports whether anything has happened since take.
func (f *files) changed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dirty
}

// take returns the known files that were written since the last call.
func (f *files) take() map[string]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	saved := f.saved
	f.saved, f.dirty = map[string]bool{}, false
	return saved
}

func (f *files) await(ctx context.Context, again <-chan time.Time) {
	select {
	case <-f.wake:
	case <-again:
	case <-ctx.Done():
	}
	for limit := time.After(longestBurst); ; {
		select {
		case <-f.wake:
		case <-time.After(quiet):
			return
		case <-limit:
			return
		}
	}
}

// cover watches every folder in which a change could matter, and reports whether any is new.
func (f *files) cover(paths []string, scenarios []*scenario.Scenario, unreadable error) (added bool, err error) {
	// Load has reported what cannot be searched.
	found, _ := scenario.Find(paths, scenario.IsScenarioFile)
	inputs := map[string]bool{}
	include := func(paths ...string) {
		for _, path := range paths {
			inputs[manifest.Absolute(path)] = true
		}
	}
	include(found.Folders...)
	include(found.Files...)
	for _, s := range scenarios {
		include(s.Files...)
	}
	problems, _ := errors.AsType[scenario.Errors](unreadable)
	for _, problem := range problems {
		if problem.Source.File != "" {
			include(problem.Source.File)
		}
	}
	watched := map[string]bool{}
	for _, folder := range f.watcher.WatchList() {
		watched[folder] = true
	}
	for input := range inputs {
		for _, folder := range f.learn(input) {
			if watched[folder] {
				continue
			}
			watched[folder] = true
			switch err := f.watcher.Add(folder); {
			case err == nil:
				added = true
			case !errors.Is(err, fs.ErrNotExist):
				return false, fmt.Errorf("cannot watch %s: %w", folder, err)
			}
		}
	}
	return added, nil
}

// learn returns the folders whose events tell of a path: a link has its own and its target's.
func (f *files) learn(path string) (folders []string) {
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil
	}
	places := []string{filepath.Join(parent, filepath.Base(path))}
	if target, err := filepath.EvalSymlinks(path); err == nil && target != places[0] {
		places = append(places, target)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, place := range places {
		if f.names[place] == nil {
			f.names[place] = map[string]bool{}
		}
		f.names[place][path] = true
		if info, err := os.Lstat(place); err != nil || !info.IsDir() {
			place = filepath.Dir(place)
		}
		folders = append(folders, place)
	}
	return folders
}
