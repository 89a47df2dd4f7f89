package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// statusStyle is how a status is shown.
type statusStyle struct {
	Tag, Word string
	Tone      tone
	// order puts what needs attention first.
	order int
}

func styleOf(status result.Status) statusStyle {
	switch status {
	case result.Failed:
		return statusStyle{"FAIL", "failed", bad, 0}
	case result.BadInput:
		return statusStyle{"INPUT", "bad input", bad, 1}
	case result.Skipped:
		return statusStyle{"SKIP", "skipped", warn, 3}
	case result.Passed:
		return statusStyle{"PASS", "passed", good, 4}
	}
	return statusStyle{"ERROR", "errored", bad, 2}
}

func troubled(s *result.Scenario) bool { return styleOf(s.Status).Tone == bad }

// summary is a run in one line, such as "12 passed, 1 failed, 2 skipped in 1.4s".
func summary(run *result.Run) string {
	c := run.Counts()
	line := join(", ", fmt.Sprintf("%d passed", c.Passed), tally(c.Failed, "failed"), tally(c.BadInput, "with bad input"),
		tally(c.Errored, "errored"), tally(c.Skipped, "skipped"))
	if c.SkippedChecks > 0 {
		line += ", " + count(c.SkippedChecks, "check") + " skipped"
	}
	if c.Total() == 0 && (run.Diff != nil || run.Coverage != nil) {
		line = ""
	}
	line = join("; ", line, diffSummary(run.Diff), coverageSummary(run.Coverage)) + " in " + elapsed(run.Duration)
	if run.Shard != nil {
		line += fmt.Sprintf(" (shard %d/%d)", run.Shard.Index, run.Shard.Total)
	}
	if run.Interrupted {
		line = "interrupted: " + line
	}
	return line
}

func runTone(run *result.Run) tone {
	if run.ExitCode() == result.ExitOK {
		return good
	}
	return bad
}

// versionsOf names each version of each component that a run used, once.
func versionsOf(run *result.Run) string {
	used := func(field func(result.Platform) string) string {
		values := distinct(each(pointers(run.Scenarios), func(s *result.Scenario) string { return field(s.Platform) }))
		slices.SortFunc(values, compareVersions)
		return join(" and ", values...)
	}
	return platformName(result.Platform{
		Provider:   used(func(p result.Platform) string { return p.Provider }),
		Kubernetes: used(func(p result.Platform) string { return p.Kubernetes }),
		Kyverno:    used(func(p result.Platform) string { return p.Kyverno }),
		Karmada:    used(func(p result.Platform) string { return p.Karmada }),
	})
}

// entry is the executions of one scenario on one platform that ended alike.
type entry struct {
	*result.Scenario
	// times counts them, out of all the executions of the scenario on that platform.
	times, of int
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

// entries folds repeats, and puts failures first.
func entries(run *result.Run) []entry {
	executions := map[likeness]int{}
	for _, s := range pointers(run.Scenarios) {
		executions[likeness{name: s.Name, platform: s.Platform}]++
	}
	var all []entry
	for _, g := range groupBy(pointers(run.Scenarios), likenessOf) {
		all = append(all, entry{g.items[0], len(g.items), executions[likeness{name: g.key.name, platform: g.key.platform}]})
	}
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(styleOf(a.Status).order, styleOf(b.Status).order) })
	return all
}

// title names the entry, with its platform if the run is a matrix.
func (e entry) title(inMatrix bool) string {
	var details []string
	if inMatrix {
		details = append(details, platformName(e.Platform))
	}
	if e.of > 1 {
		details = append(details, fmt.Sprintf("%d of %d runs", e.times, e.of))
	}
	return e.Name + wrapped(" [", join("; ", details...), "]")
}

// matrix shows the scenarios that ran on several platforms, or nothing if none did. Scenarios
// that use different components have different platforms, so each set of them gets a table.
func matrix(run *result.Run) []block {
	type scenario = group[string, *result.Scenario]
	platforms := func(s scenario) []string {
		names := each(s.items, func(e *result.Scenario) string { return cmp.Or(platformName(e.Platform), "not started") })
		return slices.SortedFunc(slices.Values(distinct(names)), compareVersions)
	}
	scenarios := only(groupBy(pointers(run.Scenarios), func(s *result.Scenario) string { return s.Name }),
		func(s scenario) bool { return len(platforms(s)) > 1 })
	slices.SortStableFunc(scenarios, func(a, b scenario) int { return cmp.Compare(worst(a.items).order, worst(b.items).order) })
	var blocks []block
	for _, g := range groupBy(scenarios, func(s scenario) string { return strings.Join(platforms(s), "\n") }) {
		names := platforms(g.items[0])
		t := &table{Head: append([]string{"Scenario"}, names...)}
		for _, s := range g.items {
			row := []cell{{Text: s.key}}
			for _, name := range names {
				row = append(row, matrixCell(only(s.items, func(e *result.Scenario) bool {
					return cmp.Or(platformName(e.Platform), "not started") == name
				})))
			}
			t.add(row...)
		}
		blocks = append(blocks, t.titled("Version matrix", plain)...)
	}
	return blocks
}

// compareVersions puts 1.9 before 1.10.
func compareVersions(a, b string) int {
	fields := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return r == '.' || r == ',' })
	}
	pad := func(field string) string { return fmt.Sprintf("%8s", field) }
	return slices.Compare(each(fields(a), pad), each(fields(b), pad))
}

func worst(executions []*result.Scenario) statusStyle {
	return slices.MinFunc(each(executions, func(s *result.Scenario) statusStyle { return styleOf(s.Status) }),
		func(a, b statusStyle) int { return cmp.Compare(a.order, b.order) })
}

func matrixCell(executions []*result.Scenario) cell {
	w := worst(executions)
	if len(executions) == 1 {
		return cell{w.Word, w.Tone}
	}
	alike := only(executions, func(s *result.Scenario) bool { return styleOf(s.Status) == w })
	return cell{fmt.Sprintf("%s %d/%d", w.Word, len(alike), len(executions)), w.Tone}
}

// runNotes has each note of a run once, however many scenarios share its fixture.
func runNotes(run *result.Run) []note {
	var all []note
	for _, s := range pointers(run.Scenarios) {
		all = append(all, notesOf(s)...)
	}
	if run.Diff != nil {
		all = append(all, each(run.Diff.Notes, plainNote)...)
	}
	return distinct(all)
}
