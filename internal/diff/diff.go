// Package diff finds what behaves differently between two sides. It gathers what is possible on
// each from all the outcomes of a scenario, and the comparison of those is pure.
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

// Explored is one execution of a scenario on one side, with thorough evidence and past failures.
type Explored struct {
	result.Scenario
	Possible *Possible
}

// Compare pairs executions by name and repeat. A scenario that lacks an observation on either
// side is listed as not compared.
func Compare(before, after []Explored) *result.Diff {
	d := &result.Diff{}
	sides := pair[*result.Side]{&d.From, &d.To}
	var names []string
	rounds := map[string][]pair[*Explored]{}
	runs := pair[[]Explored]{before, after}
	for side, executions := range runs {
		seen := map[string]int{}
		for i := range executions {
			s := &executions[i]
			if rounds[s.Name] == nil {
				names = append(names, s.Name)
			}
			if seen[s.Name] == len(rounds[s.Name]) {
				rounds[s.Name] = append(rounds[s.Name], pair[*Explored]{})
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
func addRounds(d *result.Diff, rounds []pair[*Explored]) {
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
