package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/landfall/landfall/harness/result"
)

// percent rounds down, so that a figure below the threshold never reads as meeting it.
func percent(c *result.Coverage) string {
	return strconv.FormatFloat(math.Floor(c.Percent()*10)/10, 'f', -1, 64) + "%"
}

func coverageSummary(c *result.Coverage) string {
	if c == nil {
		return ""
	}
	head := "coverage " + percent(c)
	if c.BelowThreshold() {
		head += fmt.Sprintf(", below the threshold of %g%%", c.Threshold)
	}
	return head + ": " + join(", ", fmt.Sprintf("%d caught", c.Count(result.MutantCaught)),
		tally(c.Count(result.MutantSurvived), "survived"), tally(c.Count(result.MutantInvalid), "invalid"),
		tally(len(only(c.Mutants, result.Mutant.Undecided)), "errored"))
}

func mutantName(m result.Mutant) string {
	if m.Object == (result.ObjectID{}) {
		return m.Description
	}
	return m.Object.String() + ": " + m.Description
}

func mutantsWith(c *result.Coverage, fate result.Fate) []result.Mutant {
	return only(c.Mutants, func(m result.Mutant) bool { return m.Fate == fate })
}

func mutantTable(mutants []result.Mutant, head string, detail func(result.Mutant) string) *table {
	t := &table{Head: []string{"Where", "Change", head}}
	for _, m := range slices.SortedStableFunc(slices.Values(mutants), func(a, b result.Mutant) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	}) {
		t.add(texts(m.Source.String(), mutantName(m), detail(m))...)
	}
	return t
}

// coverageSection is one case, as it is the threshold and not a surviving mutant that fails a run.
func coverageSection(c *result.Coverage) section {
	survived, undecided := mutantsWith(c, result.MutantSurvived), only(c.Mutants, result.Mutant.Undecided)
	marks := func(level, title string, mutants []result.Mutant) []mark {
		return each(mutants, func(m result.Mutant) mark { return mark{level, m.Source, title, join(": ", mutantName(m), m.Reason)} })
	}
	unused := &table{Head: []string{"File"}, Rows: each(c.UnusedFixtures, func(file string) []cell { return texts(file) })}
	gaps := slices.Concat(
		mutantTable(survived, "Still passed", func(m result.Mutant) string { return some(m.Scenarios, 3) }).
			titled("Changes that no scenario noticed", bad, marks("warning", "No scenario noticed this change", survived)...),
		mutantTable(undecided, "Why", mutantReason).
			titled("Changes with no verdict", bad, marks("error", "No verdict on this change", undecided)...),
		unused.titled("Fixtures that no scenario uses", warn, each(c.UnusedFixtures, func(file string) mark {
			return mark{"warning", result.Position{File: file}, "Unused fixture", "no scenario uses this file"}
		})...),
	)
	verdict := testCase{name: "coverage", status: result.Passed, message: coverageSummary(c), blocks: gaps}
	if c.BelowThreshold() {
		verdict.status = result.Failed
	} else if len(undecided) > 0 {
		verdict.status = result.Errored
	}
	blocks := slices.Concat(gaps, detail("In full", coverageDetail(c)...))
	return section{Title: "Coverage", suite: "coverage", Meter: c, Blocks: blocks, cases: []testCase{verdict}}
}

func mutantReason(m result.Mutant) string { return m.Reason }

// coverageDetail is the rest of the account.
func coverageDetail(c *result.Coverage) []block {
	files := &table{Head: []string{"File", "Caught", "Survived", "Coverage"}}
	for _, g := range groupBy(c.Mutants, func(m result.Mutant) string { return m.Source.File }) {
		file := &result.Coverage{Mutants: g.items}
		if caught, survived := file.Count(result.MutantCaught), file.Count(result.MutantSurvived); caught+survived > 0 {
			files.add(append(texts(g.key, strconv.Itoa(caught), strconv.Itoa(survived)), cell{percent(file), warnIf(survived > 0)})...)
		}
	}
	return slices.Concat(
		files.titled("Coverage by file", plain),
		mutantTable(mutantsWith(c, result.MutantCaught), "Caught by", func(m result.Mutant) string { return m.CaughtBy }).
			titled("Changes that were caught", good),
		mutantTable(mutantsWith(c, result.MutantInvalid), "Why", mutantReason).titled("Changes that were not valid, and do not count", plain),
	)
}
