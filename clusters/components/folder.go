package components

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	versionFileName = "VERSION"
	versionTimeout  = 30 * time.Second
)

// fromFolder takes a component from the user's own binaries. It writes nothing there.
func (s *Store) fromFolder(ctx context.Context, c Component, dir string, wanted []string) (Install, error) {
	present, facts := scanFolder(c, dir)
	if err := checkFolder(c, dir, present, wanted); err != nil {
		return Install{}, err
	}
	install := Install{Component: c, Fingerprint: fingerprint(facts...), bin: dir}
	var err error
	install.Version, err = s.folderVersions.get(install.Fingerprint, func() (string, error) {
		return folderVersion(ctx, dir, present[0])
	})
	if err != nil {
		return Install{}, err
	}

	roots, files := recipes[c].assets, os.DirFS(dir)
	lacks := func(root string) bool { _, err := fs.Stat(files, root); return err != nil }
	switch {
	case len(roots) == 0:
	case !slices.ContainsFunc(roots, lacks):
		install.assets = files
	default:
		cached, err := s.Get(ctx, c, install.Version)
		if err != nil {
			return Install{}, fmt.Errorf("the folder %s needs a copy of %s from %s's source, because Landfall could not fetch one: %w",
				dir, strings.Join(roots, " and "), c, err)
		}
		install.assets = cached.assets
	}
	return install, nil
}

// scanFolder returns the component's programs that the folder holds, and facts that change when any of them does.
func scanFolder(c Component, dir string) (present []program, facts []string) {
	facts = []string{string(c), dir}
	for _, p := range recipes[c].programs {
		var stat unix.Stat_t
		if unix.Stat(filepath.Join(dir, p.name), &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
			// The time of the last change, unlike that of the last write, cannot be copied or set.
			present, facts = append(present, p), append(facts, fmt.Sprintln(p.name, stat.Size, stat.Ino, stat.Ctim.Nano()))
		}
	}
	return present, facts
}

func checkFolder(c Component, dir string, present []program, wanted []string) error {
	if len(present) == 0 && len(wanted) == 0 {
		wanted = c.DefaultPrograms()
	}
	var absent []string
	for _, name := range wanted {
		path := filepath.Join(dir, name)
		if !slices.ContainsFunc(present, func(p program) bool { return p.name == name }) {
			absent = append(absent, name)
		} else if unix.Access(path, unix.X_OK) != nil {
			return badVersion("%s is not executable: give it permission with chmod +x", path)
		}
	}
	if len(absent) > 0 {
		return badVersion("the %s folder %s lacks %s", c, dir, strings.Join(absent, ", "))
	}
	return nil
}

var versionInText = regexp.MustCompile(`\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?`)

// findVersion returns the first version in the text, or "" if that is the 0.0.0 of an unstamped build.
func findVersion(text string) string {
	if version := versionInText.FindString(text); isExact(version) && !strings.HasPrefix(version, "0.0.0") {
		return version
	}
	return ""
}

// folderVersion asks a program for its version, and falls back on the folder's VERSION file.
func folderVersion(ctx context.Context, dir string, p program) (string, error) {
	path := filepath.Join(dir, p.name)
	var said string
	if p.versionArgs == nil {
		said = linkedVersion(path)
	} else {
		limited, cancel := context.WithTimeout(ctx, versionTimeout)
		defer cancel()
		cmd := exec.CommandContext(limited, path, p.versionArgs...)
		cmd.WaitDelay = time.Second
		out, err := cmd.Output()
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil {
			var stderr []byte
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				stderr = exit.Stderr
			}
			return "", badVersion("%s does not run on this %s machine: %s", path, thisPlatform,
				strings.TrimSpace(fmt.Sprintf("%v\n%s", err, stderr)))
		}
		said = string(out)
	}
	if version := findVersion(said); version != "" {
		return version, nil
	}
	file := filepath.Join(dir, versionFileName)
	if content, err := os.ReadFile(file); err == nil && findVersion(string(content)) != "" {
		return findVersion(string(content)), nil
	}
	return "", badVersion("%s does not report a version: write it, as in 1.2.3, to %s", path, file)
}

// linkedVersion reads Kyverno's version, for which it has no flag, from what Go recorded in the binary: the
// linker's stamp, which -trimpath leaves unrecorded, or else the version of its module.
func linkedVersion(path string) string {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return ""
	}
	for _, setting := range info.Settings {
		if _, stamp, ok := strings.Cut(setting.Value, kyvernoVersionSymbol+"="); ok {
			stamp, _, _ = strings.Cut(stamp, " ")
			return stamp
		}
	}
	return info.Main.Version
}
