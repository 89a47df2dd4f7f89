package diff

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/manifest"
)

// within spells a path from the repository's root, if it lies below that.
func (c checkout) within(path string) (string, bool) {
	inner, err := filepath.Rel(c.repository, path)
	return inner, err == nil && filepath.IsLocal(inner)
}

// tracked spells a path from the repository's root. It follows today's links only until it is in
// the repository, as those beyond may have led elsewhere at the commit.
func (c checkout) tracked(path string) (string, bool) {
	parts := strings.Split(manifest.Absolute(path), string(filepath.Separator))
	reached := string(filepath.Separator)
	for i, part := range parts {
		var err error
		if reached, err = filepath.EvalSymlinks(filepath.Join(reached, part)); err != nil {
			break
		}
		if inner, found := c.within(reached); found {
			return filepath.Join(inner, filepath.Join(parts[i+1:]...)), true
		}
	}
	return "", false
}

// relink keeps the copy's links from leading back into the working tree, or from breaking as they leave it.
func (c checkout) relink() error {
	return filepath.WalkDir(c.folder, func(link string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		target, err := os.Readlink(link)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) {
			inner, _ := filepath.Rel(c.folder, filepath.Dir(link))
			inner = filepath.Join(inner, target)
			if filepath.IsLocal(inner) {
				return nil
			}
			target = filepath.Join(c.repository, inner)
		}
		if inner, found := c.tracked(target); found {
			target = filepath.Join(c.folder, inner)
		}
		return errors.Join(os.Remove(link), os.Symlink(target, link))
	})
}

// borrow gives the copy those of today's files that git ignores, since no commit can have them. It
// returns them, and the files that lie outside the repository.
func (c checkout) borrow(ctx context.Context, files []string) (untracked []string, err error) {
	listed, err := git(ctx, c.repository, nil, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	if err != nil {
		return nil, err
	}
	ignored := map[string]bool{}
	for entry := range strings.SplitSeq(listed, "\x00") {
		ignored[strings.TrimSuffix(entry, "/")] = true
	}
	isIgnored := func(inner string) bool {
		for inner != "." && !ignored[inner] {
			inner = filepath.Dir(inner)
		}
		return inner != "."
	}
	for _, file := range files {
		target, _ := filepath.EvalSymlinks(file)
		info, err := os.Stat(target)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		stored, inside := c.within(target)
		named, _ := c.tracked(file)
		// The file itself may be ignored, or a link on the way to it.
		borrowed := slices.DeleteFunc([]string{stored, named}, func(inner string) bool { return !filepath.IsLocal(inner) || !isIgnored(inner) })
		if !inside || len(borrowed) > 0 {
			untracked = append(untracked, file)
		}
		for _, inner := range borrowed {
			if err := c.copyIn(target, inner); err != nil {
				return nil, err
			}
		}
	}
	return untracked, nil
}

// copyIn leaves a file that the commit has, and writes nothing through a link that leaves the copy.
func (c checkout) copyIn(file, inner string) error {
	root, err := os.OpenRoot(c.folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if _, err := root.Lstat(inner); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return errors.Join(root.MkdirAll(filepath.Dir(inner), 0o700), root.WriteFile(inner, data, 0o600))
}
