package reports

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

type format func(io.Writer, *result.Run) error

func formatOf(path string) (format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xml":
		return writeJUnit, nil
	case ".json":
		return writeJSON, nil
	case ".md":
		return writeMarkdown, nil
	case ".html":
		return writeHTML, nil
	}
	return nil, errors.New("the name must end in .xml (JUnit), .json, .md or .html")
}

// CheckPath finds out before a run whether its report could be written to path. It makes the
// folder, and leaves any file that is there as it is.
func CheckPath(path string) error {
	_, draft, err := prepare(path)
	if err == nil {
		err = errors.Join(draft.Close(), os.Remove(draft.Name()))
	}
	return aboutReport(path, err)
}

// WriteFile writes a report in the format that the extension of path names: .xml for JUnit, .json,
// .md or .html. A reader finds the old file or the whole new one, never a part. A link stays a link.
func WriteFile(path string, run *result.Run) error {
	write, draft, err := prepare(path)
	if err != nil {
		return aboutReport(path, err)
	}
	buffered := bufio.NewWriter(draft)
	err = errors.Join(write(buffered, run), buffered.Flush(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), targetOf(path))
	}
	if err != nil {
		err = errors.Join(err, os.Remove(draft.Name()))
	}
	return aboutReport(path, err)
}

// prepare opens a new file beside path, to be renamed to it.
func prepare(path string) (format, *os.File, error) {
	write, err := formatOf(path)
	if err != nil {
		return nil, nil, err
	}
	path = targetOf(path)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is there already, and is not a regular file")
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, nil, err
	}
	// Unlike os.CreateTemp, this leaves the permissions to the user's umask.
	draft, err := os.OpenFile(filepath.Join(folder, ".landfall-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return write, draft, err
}

// targetOf follows links to a file that need not exist yet. It gives up on a loop.
func targetOf(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

func aboutReport(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("report %s: %w", path, err)
}
