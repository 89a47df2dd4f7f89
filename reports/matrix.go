package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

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
