package components

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Resolve makes a version exact: "" is the default, "1.35" its newest patch, "v1.36.8" is "1.36.8", and a folder
// is its absolute path. Only a minor version needs Go and the network; without either it is the newest patch
// that is installed. A Store gives one answer for a minor version throughout its life.
func (s *Store) Resolve(ctx context.Context, c Component, version string) (string, error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	if err := CheckVersion(version); err != nil {
		return "", fmt.Errorf("%s: %w", c, err)
	}
	switch {
	case version == "":
		return c.DefaultVersion(), nil
	case isExact(version):
		return bare(version), nil
	case isMinor(version):
		return s.patches.get(string(c)+tag(version), func() (string, error) { return s.resolveMinor(ctx, c, bare(version)) })
	}
	return filepath.Abs(version)
}

func (s *Store) resolveMinor(ctx context.Context, c Component, minor string) (string, error) {
	released, err := releases(ctx, c)
	if err == nil {
		if patch := newestPatch(released, minor); patch != "" {
			return patch, nil
		}
		err = notReleased(c, minor, released)
	} else {
		err = fmt.Errorf("cannot look up the newest patch of %s %s, and none is installed: %w", c, minor, err)
	}
	patch := newestPatch(s.installedVersions(c), minor)
	if patch == "" || ctx.Err() != nil {
		return "", err
	}
	s.report(Event{Kind: Notice, Component: c, Version: minor,
		Detail: "cannot look up the newest patch, so using " + patch + ", the newest installed"})
	return patch, nil
}

func (s *Store) installedVersions(c Component) []string {
	entries, _ := s.List() // a cache that cannot be read has nothing installed
	var versions []string
	for _, entry := range entries {
		if entry.Platform == thisPlatform && entry.Component == c && len(entry.Programs) > 0 {
			versions = append(versions, entry.Version)
		}
	}
	return versions
}

// releases asks the user's module proxy for the versions of a component.
func releases(ctx context.Context, c Component) (versions []string, err error) {
	// Not in the cache, which may be read-only.
	dir, err := os.MkdirTemp("", "landfall-versions-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	tool, err := newGoTool(dir, new(tally))
	if err != nil {
		return nil, err
	}
	out, err := tool.run(ctx, "list", "-m", "-versions", "-json", recipes[c].module)
	if err != nil {
		return nil, err
	}
	var listed struct{ Versions []string }
	if err := json.Unmarshal(out, &listed); err != nil {
		return nil, fmt.Errorf("reading the output of go list: %w", err)
	}
	if len(listed.Versions) == 0 {
		return nil, fmt.Errorf("the module proxy lists no version of %s", recipes[c].module)
	}
	for _, v := range listed.Versions {
		versions = append(versions, bare(v))
	}
	return versions, nil
}

// memo remembers the first answer found for each key. Errors are not remembered.
type memo struct{ answers sync.Map }

func (m *memo) get(key string, find func() (string, error)) (string, error) {
	answer, ok := m.answers.Load(key)
	if !ok {
		found, err := find()
		if err != nil {
			return "", err
		}
		answer, _ = m.answers.LoadOrStore(key, found)
	}
	return answer.(string), nil
}
