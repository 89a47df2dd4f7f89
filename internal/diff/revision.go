package diff

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// Revision is today's scenarios with the fixtures of a git commit.
type Revision struct {
	Commit    string
	Scenarios []*scenario.Scenario
	// Notes name the files that could not be taken from the commit.
	Notes []result.Note
}

// AtRevision reads scenarios again, with the fixtures that a revision of their repository had. A
// fixture that it lacked is empty. It changes nothing in the repository.
func AtRevision(ctx context.Context, revision string, today []*scenario.Scenario, options scenario.Options) (at Revision, err error) {
	if len(today) == 0 {
		return at, nil
	}
	c, err := findCommit(ctx, filepath.Dir(today[0].Source.File), revision)
	if err != nil {
		return at, err
	}
	if c.folder, err = os.MkdirTemp("", "landfall-revision-"); err != nil {
		return at, err
	}
	defer func() { _ = os.RemoveAll(c.folder) }()
	if err := c.export(ctx); err != nil {
		return at, err
	}
	var files []string
	for _, s := range today {
		files = append(files, s.Source.File)
	}
	past := edition{checkout: c, name: revision}
	options.Fixtures = func(path string) (manifest.Set, error) { return past.read(ctx, path) }
	all, err := scenario.Load(sorted(files), options)
	if err != nil {
		return at, err
	}
	byName := map[string]*scenario.Scenario{}
	for _, s := range all {
		byName[s.Name] = s
	}
	at.Commit = c.commit
	for _, s := range today {
		old := byName[s.Name]
		if old == nil {
			return at, errors.New(s.Source.File + " changed while it was being read")
		}
		at.Scenarios = append(at.Scenarios, old)
		for _, note := range slices.Concat(old.Notes, past.untaken(old)) {
			if !slices.Contains(s.Notes, note) && !slices.Contains(at.Notes, note) {
				at.Notes = append(at.Notes, note)
			}
		}
	}
	return at, nil
}

// edition reads the files of a checkout by the paths that they have today.
type edition struct {
	checkout
	name string
}

// locate finds the copy of a file, if the file is in the repository.
func (e edition) locate(path string) (within string, found bool) {
	path = manifest.Absolute(path)
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", false
	}
	within, err = filepath.Rel(e.repository, filepath.Join(dir, filepath.Base(path)))
	return within, err == nil && filepath.IsLocal(within)
}

func (e edition) read(ctx context.Context, path string) (manifest.Set, error) {
	within, found := e.locate(path)
	_, err := os.Stat(filepath.Join(e.folder, within))
	missing := errors.Is(err, fs.ErrNotExist)
	if !found || missing && e.ignores(ctx, within) {
		set, err := manifest.Read(path)
		set.Files = nil
		set.Notes = append(set.Notes, result.Note{Source: result.Position{File: path}, Message: "git does not track this fixture, so both sides use today's"})
		return set, err
	}
	if missing {
		return manifest.Set{Notes: []result.Note{{Source: result.Position{File: path}, Message: "this fixture does not exist at " + e.name}}}, nil
	}
	copied := filepath.Join(e.folder, within)
	set, err := manifest.Read(copied)
	today := func(file string) string {
		if relative, err := filepath.Rel(copied, file); err == nil {
			return filepath.Join(path, relative)
		}
		return file
	}
	for i := range set.Objects {
		set.Objects[i].Source.File = today(set.Objects[i].Source.File)
	}
	var errs manifest.Errors
	errs.Add(result.Position{File: copied}, err)
	for i := range errs {
		errs[i].Source.File = today(errs[i].Source.File)
		errs[i].Message = "at " + e.name + ": " + strings.ReplaceAll(errs[i].Message, e.folder, e.repository)
	}
	return manifest.Set{Objects: set.Objects}, errs.Err()
}

// untaken notes the scenario's own file and its topology's if they have changed. They are the
// only files that the scenario still lists.
func (e edition) untaken(s *scenario.Scenario) (notes []result.Note) {
	for _, file := range s.Files {
		within, found := e.locate(file)
		then, err := os.ReadFile(filepath.Join(e.folder, within))
		if now, _ := os.ReadFile(file); found && err == nil && !bytes.Equal(then, now) {
			message := within + " has changed since " + e.name + ", but is not a fixture, so both sides use today's"
			notes = append(notes, result.Note{Message: message})
		}
	}
	return notes
}

// SameFixtures reports whether two editions of a scenario send the same objects.
func SameFixtures(a, b *scenario.Scenario) bool {
	return slices.EqualFunc(a.Steps, b.Steps, func(x, y scenario.Step) bool {
		switch action := x.Action.(type) {
		case scenario.Apply:
			other, _ := y.Action.(scenario.Apply)
			return slices.EqualFunc(action.Objects, other.Objects, func(p, q scenario.Object) bool { return reflect.DeepEqual(p.Object, q.Object) })
		case scenario.Delete:
			other, _ := y.Action.(scenario.Delete)
			return slices.EqualFunc(action.Targets, other.Targets, func(p, q scenario.Ref) bool { return p.String() == q.String() })
		}
		return true
	})
}
