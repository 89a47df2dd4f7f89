package diff

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Revision is today's scenarios with the fixtures, charts, values and topologies of a git commit.
type Revision struct {
	Commit    string
	Scenarios []*scenario.Scenario
	// Notes name what could not be taken from the commit.
	Notes []result.Note
	// Doubts say, by name, why a scenario that fails with these files may have passed at the commit.
	Doubts map[string]string
}

// AtRevision reads scenarios again, with the files that a revision of their repository had. A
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
	var scenarioFiles, files []string
	for _, s := range today {
		scenarioFiles, files = append(scenarioFiles, s.Source.File), append(files, s.Files...)
	}
	if err := errors.Join(c.export(ctx), c.relink()); err != nil {
		return at, err
	}
	untracked, err := c.borrow(ctx, sorted(files))
	if err != nil {
		return at, err
	}
	past := &edition{checkout: c, name: revision, scenarioFiles: sorted(scenarioFiles), edited: map[string]string{}}
	options.Edition = past
	all, err := scenario.Load(past.scenarioFiles, options)
	if err != nil {
		return at, err
	}
	byName := map[string]*scenario.Scenario{}
	for _, s := range all {
		byName[s.Name] = s
	}
	at.Commit, at.Doubts = c.commit, map[string]string{}
	for _, s := range today {
		old := byName[s.Name]
		if old == nil {
			return at, errors.New(s.Source.File + " changed while it was being read")
		}
		at.Scenarios = append(at.Scenarios, old)
		at.note(slices.DeleteFunc(slices.Clone(old.Notes), func(note result.Note) bool { return slices.Contains(s.Notes, note) })...)
		if why := past.edited[s.Name]; why != "" {
			at.doubt(s, result.Note{Source: s.Source, Message: why + ", so both sides take today's steps"})
		}
		for _, file := range s.Files {
			if slices.Contains(untracked, file) {
				at.doubt(s, result.Note{Message: "git does not track " + shown(file) + ", so both sides use today's"})
			}
			if slices.Contains(past.added, file) {
				at.doubt(s, result.Note{Message: shown(file) + " does not exist at " + revision + ", so both sides use today's"})
			}
		}
	}
	return at, nil
}

func (r *Revision) note(notes ...result.Note) {
	for _, note := range notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

func (r *Revision) doubt(s *scenario.Scenario, why result.Note) {
	r.Doubts[s.Name] = why.Message
	r.note(why)
}

// shown spells a file from the working directory.
func shown(file string) string {
	here, _ := os.Getwd()
	if near, err := filepath.Rel(here, file); err == nil {
		return near
	}
	return file
}

// blame makes a change of each scenario that fails on both sides, and was not shown to fail at the revision.
func (r *Revision) blame(d *result.Diff) {
	d.AlreadyFailing = slices.DeleteFunc(d.AlreadyFailing, func(failing result.SetAside) bool {
		doubt := r.Doubts[failing.Scenario]
		if doubt != "" {
			d.Changes = slices.Insert(d.Changes, 0, result.Change{
				Key:      failing.Scenario + ":" + string(result.AspectVerdict),
				Scenario: failing.Scenario,
				Source:   failing.Source,
				Aspect:   result.AspectVerdict,
				Severity: result.Breaking,
				From:     "not shown to fail",
				To:       "fails",
				Why:      joined("; ", failing.Reason, doubt),
			})
		}
		return doubt != ""
	})
}

// sameInput reports whether two editions of a scenario send the same objects to the same topology.
func sameInput(a, b *scenario.Scenario) bool {
	return reflect.DeepEqual(a.Topology, b.Topology) && slices.EqualFunc(a.Steps, b.Steps, func(x, y scenario.Step) bool {
		switch action := x.Action.(type) {
		case scenario.Apply:
			other, _ := y.Action.(scenario.Apply)
			return slices.EqualFunc(action.Objects, other.Objects, sameObject)
		case scenario.Delete:
			other, _ := y.Action.(scenario.Delete)
			return slices.EqualFunc(action.Targets, other.Targets, func(p, q scenario.Ref) bool { return p.String() == q.String() })
		}
		return true
	})
}

// sameObject goes by a chart's files and values, as what it installs depends on the cluster.
func sameObject(a, b scenario.Object) bool {
	if a.Chart != nil && b.Chart != nil {
		return a.Chart.Digest == b.Chart.Digest
	}
	return a.Chart == b.Chart && reflect.DeepEqual(a.Object, b.Object)
}
