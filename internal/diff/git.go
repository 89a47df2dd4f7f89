package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// checkout is a copy of a repository's files at one commit.
type checkout struct{ repository, commit, folder string }

// git runs no hook and no file monitor, and leaves the repository's own index alone.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0"), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s: %w", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// findCommit resolves a revision in the repository that holds dir.
func findCommit(ctx context.Context, dir, revision string) (checkout, error) {
	repository, err := git(ctx, dir, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return checkout{}, fmt.Errorf("cannot find the git repository of %s: %w", dir, err)
	}
	commit, err := git(ctx, repository, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return checkout{}, fmt.Errorf("%s has no revision %q; a shallow clone may have to fetch it first", repository, revision)
	}
	return checkout{repository: repository, commit: commit}, nil
}

// export goes through an index of its own, as git archive would drop and rewrite files by their
// export attributes.
func (c checkout) export(ctx context.Context) (err error) {
	scratch, err := os.MkdirTemp("", "landfall-index-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := git(ctx, c.repository, env, "read-tree", c.commit); err != nil {
		return err
	}
	if _, err := git(ctx, c.repository, env, "checkout-index", "--all", "--prefix="+c.folder+string(filepath.Separator)); err != nil {
		return err
	}
	entries, err := git(ctx, c.repository, env, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	const submodule = "160000 "
	for entry := range strings.SplitSeq(entries, "\x00") {
		if rest, found := strings.CutPrefix(entry, submodule); found {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			inner := checkout{repository: filepath.Join(c.repository, path), commit: commit, folder: filepath.Join(c.folder, path)}
			// One that is not checked out has no fixture today either.
			if _, err := os.Stat(filepath.Join(inner.repository, ".git")); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := inner.export(ctx); err != nil {
				return fmt.Errorf("submodule %s: %w", path, err)
			}
		}
	}
	return nil
}
