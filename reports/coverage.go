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
		t.add(cell{Text: m.Source.String()}, cell{Text: mutantName(m)}, cell{Text: detail(m)})
	}
	return t
}

// coverageGaps is what the scenarios miss.
func coverageGaps(c *result.Coverage) []block {
	if c == nil {
		return nil
	}
	unused := &table{Head: []string{"File"}}
	for _, file := range c.UnusedFixtures {
		unused.add(cell{Text: file})
	}
	return slices.Concat(
		mutantTable(mutantsWith(c, result.MutantSurvived), "Still passed", func(m result.Mutant) string { return some(m.Scenarios, 3) }).
			titled("Changes that no scenario noticed", bad),
		mutantTable(only(c.Mutants, result.Mutant.Undecided), "Why", mutantReason).titled("Changes with no verdict", bad),
		unused.titled("Fixtures that no scenario uses", warn),
	)
}

func mutantReason(m result.Mutant) string { return m.Reason }

// coverageDetail is the rest of the account.
func coverageDetail(c *result.Coverage) []block {
	if c == nil {
		return nil
	}
	files := &table{Head: []string{"File", "Caught", "Survived", "Coverage"}}
	for _, g := range groupBy(c.Mutants, func(m result.Mutant) string { return m.Source.File }) {
		file := &result.Coverage{Mutants: g.items}
		if caught, survived := file.Count(result.MutantCaught), file.Count(result.MutantSurvived); caught+survived > 0 {
			files.add(cell{Text: g.key}, cell{Text: strconv.Itoa(caught)}, cell{Text: strconv.Itoa(survived)}, cell{percent(file), warnIf(survived > 0)})
		}
	}
	return slices.Concat(
		files.titled("Coverage by file", plain),
		mutantTable(mutantsWith(c, result.MutantCaught), "Caught by", func(m result.Mutant) string { return m.CaughtBy }).
			titled("Changes that were caught", good),
		mutantTable(mutantsWith(c, result.MutantInvalid), "Why", mutantReason).titled("Changes that were not valid, and do not count", plain),
	)
}
