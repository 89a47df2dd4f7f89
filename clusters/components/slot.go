package components

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

const (
	thisPlatform = runtime.GOOS + "-" + runtime.GOARCH
	manifestName = "manifest.json"
	assetsName   = "assets.zip"
	workSuffix   = ".work"
	lockSuffix   = ".lock"
)

// slot is the place in the cache of one version of one component: PLATFORM/COMPONENT/VERSION. It holds the
// programs, the assets and a manifest of both, and no absolute path, so that the cache can move.
type slot struct {
	platform  string
	component Component
	version   string
	dir       string
}

func (s *Store) slot(platform string, c Component, version string) slot {
	return slot{platform, c, version, filepath.Join(s.dir, platform, string(c), version)}
}

func (s slot) String() string          { return string(s.component) + " " + s.version }
func (s slot) path(name string) string { return filepath.Join(s.dir, name) }

// work is where files are made before they are renamed into the slot. Only the holder of the lock touches it.
func (s slot) work() string { return s.dir + workSuffix }

func (s slot) event(kind EventKind, detail string) Event {
	return Event{Kind: kind, Component: s.component, Version: s.version, Detail: detail}
}

func (s slot) install() Install {
	install := Install{Component: s.component, Version: s.version, bin: s.dir}
	install.Fingerprint = fingerprint(string(s.component), s.version)
	if len(recipes[s.component].assets) > 0 {
		install.assets = openAssets(s.path(assetsName))
	}
	return install
}

// manifest lists a slot's files by name. A file that it does not list is not installed.
type manifest map[string]record

type record struct {
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
	Official bool   `json:"official,omitempty"`
}

// manifest reads the slot's manifest. One that is absent or unreadable lists nothing, so all is installed again.
func (s slot) manifest() manifest {
	var files manifest
	content, err := os.ReadFile(s.path(manifestName))
	if err != nil || json.Unmarshal(content, &files) != nil || files == nil {
		return manifest{}
	}
	return files
}

// damage says what is wrong with an installed file, or "" if nothing is. It costs one stat.
func (s slot) damage(name string, want record) string {
	info, err := os.Stat(s.path(name))
	switch {
	case err != nil:
		return fmt.Sprintf("%s cannot be read (%v)", s.path(name), errors.Unwrap(err))
	case info.Size() != want.Size:
		return fmt.Sprintf("%s is damaged (%d bytes, not %d)", s.path(name), info.Size(), want.Size)
	case name != assetsName && info.Mode()&0o100 == 0:
		return s.path(name) + " is not executable"
	}
	return ""
}

// commit moves finished files from the work folder into the slot, and then lists them. A run that dies at any
// point leaves whole files only.
func (s slot) commit(names []string, official bool) error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	files := s.manifest()
	for _, name := range names {
		made, err := describe(filepath.Join(s.work(), name))
		if err != nil {
			return err
		}
		made.Official = official
		files[name] = made
		if err := s.moveIn(name); err != nil {
			return err
		}
	}
	content, err := json.MarshalIndent(files, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.work(), manifestName), content, 0o644); err != nil {
		return err
	}
	return s.moveIn(manifestName)
}

// moveIn flushes a file before it renames it, so that a power cut cannot leave the name without the content.
func (s slot) moveIn(name string) error {
	file, err := os.Open(filepath.Join(s.work(), name))
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path(name))
}

func describe(path string) (record, error) {
	file, err := os.Open(path)
	if err != nil {
		return record{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	return record{Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, errors.Join(err, file.Close())
}
