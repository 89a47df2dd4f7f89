package components

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
)

// ErrBadVersion matches, with errors.Is, every error that the user's choice of version or folder causes, as
// opposed to a fault of the machine or the network.
var ErrBadVersion = errors.New("bad version")

var errNoGo = errors.New("there is no go command on PATH. Install Go (https://go.dev/dl/), " +
	"or use a release's bundle, which has the default versions, or point LANDFALL_CACHE at a copy of another machine's cache")

type badVersionError string

func (e badVersionError) Error() string        { return string(e) }
func (e badVersionError) Is(target error) bool { return target == ErrBadVersion }

func badVersion(format string, args ...any) error {
	return badVersionError(fmt.Sprintf(format, args...))
}

// notReleased names the releases that the user may have meant.
func notReleased(c Component, version string, released []string) error {
	const shown = 5
	hint := "the newest releases are "
	near := newestOfEachMinor(released)
	if patch := newestPatch(released, version); patch != "" {
		hint, near = "the newest patch of that minor version is ", []string{patch}
	}
	if len(near) == 0 {
		hint = "it has only pre-releases"
	}
	return badVersion("%s has no release %s: %s%s", c, version, hint, strings.Join(near[:min(len(near), shown)], ", "))
}

// withRemedy adds what to do about a disk that is full or cannot be written.
func (s *Store) withRemedy(err error) error {
	// The go command reports these as text alone.
	says := func(errno syscall.Errno) bool { return strings.Contains(err.Error(), errno.Error()) }
	switch {
	case says(syscall.ENOSPC), says(syscall.EDQUOT):
		return fmt.Errorf("the disk is full. Free some space (`landfall components prune`, `go clean -cache`), "+
			"or move LANDFALL_CACHE (now %s), GOCACHE or GOMODCACHE to a larger disk: %w", s.dir, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("the cache %s cannot be written. Point LANDFALL_CACHE at a writable folder, "+
			"or run `landfall components install` as a user who can write to it: %w", s.dir, err)
	}
	return err
}
