package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// view is all that is said about a run. Every format but JSON is written from it.
type view struct {
	Summary, Versions string
	Tone              tone
	// Index lists what did not pass, if there are several scenarios.
	Index []block
	// Scenarios has first what needs attention. Executions that ended alike are one.
	Scenarios []scenarioView
	Sections  []section
	matrix    bool
}

// section is something that a run found as a whole.
type section struct {
	Title  string
	Meter  *result.Coverage
	Blocks []block
	// suite names its cases, for a format that counts tests.
	suite string
	cases []testCase
}

type testCase struct {
	name    string
	at      result.Position
	status  result.Status
	message string
	blocks  []block
}

// likeness is the same for executions that need explaining only once.
type likeness struct {
	name     string
	platform result.Platform
	status   result.Status
	at       result.Position
}

func likenessOf(s *result.Scenario) likeness {
	at, _ := headline(s)
	return likeness{s.Name, s.Platform, s.Status, at}
}

func viewOf(run *result.Run) view {
	v := runView(run)
	for i, s := range v.Scenarios {
		v.Scenarios[i].Blocks = scenarioBlocks(s.Scenario)
	}
	return v
}

// runView leaves out the blocks of scenarios, for a format that takes each execution by itself.
func runView(run *result.Run) view {
	versions := matrix(run)
	v := view{Summary: summary(run), Versions: versionsOf(run), Tone: runTone(run), matrix: len(versions) > 0}
	executions := map[likeness]int{}
	var notes []note
	for _, s := range pointers(run.Scenarios) {
		executions[likeness{name: s.Name, platform: s.Platform}]++
		notes = append(notes, notesOf(s)...)
	}
	for _, g := range groupBy(pointers(run.Scenarios), likenessOf) {
		s := heading(g.items[0])
		s.times = len(g.items)
		var which []string
		if v.matrix {
			which = append(which, platformName(s.Platform))
		}
		if of := executions[likeness{name: s.Name, platform: s.Platform}]; of > 1 {
			which = append(which, fmt.Sprintf("%d of %d runs", s.times, of))
		}
		s.Title += wrapped(" [", join("; ", which...), "]")
		v.Scenarios = append(v.Scenarios, s)
	}
	slices.SortStableFunc(v.Scenarios, func(a, b scenarioView) int { return cmp.Compare(a.order, b.order) })
	index := &table{Head: []string{"Status", "Scenario", "Where", "What"}}
	for _, s := range v.Scenarios {
		if s.Tone == bad && len(run.Scenarios) > 1 {
			index.add(append([]cell{{s.Word, bad}}, texts(s.Title, s.at.String(), s.Headline)...)...)
		}
	}
	v.Index = index.titled("", plain)
	if run.Diff != nil {
		v.Sections, notes = append(v.Sections, diffSection(run.Diff)), append(notes, each(run.Diff.Notes, plainNote)...)
	}
	if run.Drills != nil {
		v.Sections, notes = append(v.Sections, drillSection(run)), append(notes, each(run.Drills.Notes, plainNote)...)
	}
	if run.Coverage != nil {
		v.Sections = append(v.Sections, coverageSection(run.Coverage))
	}
	rest := []section{{Title: "Versions", Blocks: versions}, {Title: "Notes", Blocks: noteBlocks(notes)}}
	v.Sections = append(v.Sections, only(rest, func(s section) bool { return len(s.Blocks) > 0 })...)
	return v
}
