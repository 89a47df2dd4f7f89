// Package diff finds what behaves differently between two runs of the same scenarios. The
// comparison is pure. It reads runs that were made with thorough evidence and past failures.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// pair holds something of each side, at [from] and [to].
type pair[T any] [2]T

const (
	from = 0
	to   = 1
)

var sideNames = pair[string]{"from", "to"}

func both[T, U any](p pair[T], f func(T) U) pair[U] { return pair[U]{f(p[from]), f(p[to])} }

func differ[T comparable](p pair[T]) bool { return p[from] != p[to] }

// Compare pairs executions by name and repeat. A scenario that lacks an observation on either
// side is listed as not compared, along with the changes in the steps before that.
func Compare(before, after []result.Scenario) *result.Diff {
	d := &result.Diff{}
	sides := pair[*result.Side]{&d.From, &d.To}
	var names []string
	rounds := map[string][]pair[*result.Scenario]{}
	runs := pair[[]result.Scenario]{before, after}
	for side, executions := range runs {
		seen := map[string]int{}
		for i := range executions {
			s := &executions[i]
			if rounds[s.Name] == nil {
				names = append(names, s.Name)
			}
			if seen[s.Name] == len(rounds[s.Name]) {
				rounds[s.Name] = append(rounds[s.Name], pair[*result.Scenario]{})
			}
			rounds[s.Name][seen[s.Name]][side] = s
			seen[s.Name]++
			if s.Platform != (result.Platform{}) && !slices.Contains(sides[side].Platforms, s.Platform) {
				sides[side].Platforms = append(sides[side].Platforms, s.Platform)
			}
		}
	}
	for _, name := range names {
		addRounds(d, rounds[name])
	}
	slices.SortStableFunc(d.Changes, func(a, b result.Change) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
	return d
}

// addRounds reports a change that shows in any repeat, and says so if it is not in all of them.
func addRounds(d *result.Diff, rounds []pair[*result.Scenario]) {
	var changes []result.Change
	var missing, failing *result.SetAside
	times := map[string]int{}
	for _, round := range rounds {
		c := compareScenario(round)
		for _, change := range c.changes {
			if times[change.Key]++; times[change.Key] == 1 {
				changes = append(changes, change)
			}
		}
		for _, note := range c.notes {
			if !slices.Contains(d.Notes, note) {
				d.Notes = append(d.Notes, note)
			}
		}
		missing, failing = cmp.Or(missing, c.notCompared), cmp.Or(failing, c.alreadyFailing)
	}
	for _, change := range changes {
		if n := times[change.Key]; n < len(rounds) {
			change.Why = joined("; ", fmt.Sprintf("seen in %d of %d repeats", n, len(rounds)), change.Why)
		}
		d.Changes = append(d.Changes, change)
	}
	if missing != nil {
		d.NotCompared = append(d.NotCompared, *missing)
		return
	}
	d.Compared++
	if failing != nil {
		d.AlreadyFailing = append(d.AlreadyFailing, *failing)
	}
}
