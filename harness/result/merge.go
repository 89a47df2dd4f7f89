package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Merge joins the shards of one suite into one run, and fails if one is missing, repeated or of
// another suite. Runs that were not sharded, such as one for each version, merge too. The result
// has its scenarios in order of name, and lasts as long as the longest of the runs.
func Merge(runs []*Run) (*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no results to merge")
	}
	if err := checkShards(runs); err != nil {
		return nil, err
	}
	runs = slices.Clone(runs)
	if runs[0].Shard != nil {
		slices.SortFunc(runs, func(a, b *Run) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	}
	first := runs[0]
	merged := &Run{Format: FormatVersion, Landfall: first.Landfall, Started: first.Started, Scenarios: []Scenario{}}
	for _, run := range runs {
		if run.Landfall != first.Landfall {
			return nil, fmt.Errorf("the results come from two versions of Landfall, %s and %s", first.Landfall, run.Landfall)
		}
		if (run.Diff == nil) != (first.Diff == nil) || (run.Coverage == nil) != (first.Coverage == nil) ||
			(run.Drills == nil) != (first.Drills == nil) {
			return nil, errors.New("the results come from different commands")
		}
		if run.Started.Before(merged.Started) {
			merged.Started = run.Started
		}
		merged.Duration = max(merged.Duration, run.Duration)
		merged.Interrupted = merged.Interrupted || run.Interrupted
		merged.Scenarios = append(merged.Scenarios, run.Scenarios...)
		if err := errors.Join(merged.addDiff(run.Diff), merged.addCoverage(run.Coverage), merged.addDrills(run)); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(merged.Scenarios, compareExecutions)
	return merged, nil
}

// checkOverlap finds a whole run that is given twice, which has no shard number to betray it.
func checkOverlap(runs []*Run) error {
	type execution struct {
		name     string
		platform Platform
	}
	owner := map[execution]int{}
	for i, run := range runs {
		for _, s := range run.Scenarios {
			if s.Status != Passed && s.Status != Failed {
				continue // Its platform may never have been resolved.
			}
			key := execution{s.Name, s.Platform}
			if other, seen := owner[key]; seen && other != i {
				return fmt.Errorf("scenario %q is in two of the results, on the same versions", s.Name)
			}
			owner[key] = i
		}
	}
	return nil
}

func compareExecutions(a, b Scenario) int {
	return cmp.Or(
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Platform.Provider, b.Platform.Provider),
		cmp.Compare(a.Platform.Kubernetes, b.Platform.Kubernetes),
		cmp.Compare(a.Platform.Kyverno, b.Platform.Kyverno),
		cmp.Compare(a.Platform.Karmada, b.Platform.Karmada),
		cmp.Compare(a.Repeat, b.Repeat),
	)
}

func checkShards(runs []*Run) error {
	first := runs[0].Shard
	seen := map[int]bool{}
	for _, run := range runs {
		switch shard := run.Shard; {
		case (shard == nil) != (first == nil):
			return errors.New("a result that is not a shard cannot be merged with shards")
		case shard == nil:
		case shard.Index < 1 || shard.Index > shard.Total:
			return fmt.Errorf("there can be no shard %d/%d", shard.Index, shard.Total)
		case shard.Total != first.Total || shard.Suite != first.Suite:
			return fmt.Errorf("shard %d/%d is of another suite or split than shard %d/%d: run every shard with the same scenarios and flags",
				shard.Index, shard.Total, first.Index, first.Total)
		case seen[shard.Index]:
			return fmt.Errorf("shard %d/%d is given twice", shard.Index, shard.Total)
		default:
			seen[shard.Index] = true
		}
	}
	if first == nil {
		return checkOverlap(runs)
	}
	if len(seen) == first.Total {
		return nil
	}
	const named = 20
	var missing []string
	for index := 1; index <= first.Total && len(missing) < named; index++ {
		if !seen[index] {
			missing = append(missing, strconv.Itoa(index)+"/"+strconv.Itoa(first.Total))
		}
	}
	if more := first.Total - len(seen) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("missing shard %s", strings.Join(missing, ", "))
}

func (r *Run) addDiff(part *Diff) error {
	if part == nil {
		return nil
	}
	if r.Diff == nil {
		r.Diff = &Diff{
			From: Side{Label: part.From.Label, Revision: part.From.Revision},
			To:   Side{Label: part.To.Label, Revision: part.To.Revision},
		}
	}
	d := r.Diff
	if !d.From.add(part.From) || !d.To.add(part.To) {
		return errors.New("the results compare different sides")
	}
	d.Compared += part.Compared
	d.Changes = append(d.Changes, part.Changes...)
	d.AlreadyFailing = append(d.AlreadyFailing, part.AlreadyFailing...)
	d.NotCompared = append(d.NotCompared, part.NotCompared...)
	d.Notes = union(d.Notes, part.Notes)
	return nil
}

// add takes in the platforms of part, and reports whether it is the same side.
func (s *Side) add(part Side) bool {
	s.Platforms = union(s.Platforms, part.Platforms)
	return s.Label == part.Label && s.Revision == part.Revision
}

func (r *Run) addCoverage(part *Coverage) error {
	if part != nil && r.Coverage != nil {
		// A mutant that survives one part's scenarios may be caught by another's.
		return errors.New("coverage results cannot be merged")
	}
	r.Coverage = part
	return nil
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
