package judge

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/landfall/landfall/harness/scenario"
)

// The most that one message lists: of names, and of whole sentences.
const (
	maxNames     = 8
	maxSentences = 3
)

func list(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return joinAtMost(items, ", ", maxNames)
}

// sentences joins the distinct texts that are not empty.
func sentences(texts ...string) string {
	seen := map[string]bool{"": true}
	var distinct []string
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			distinct = append(distinct, text)
		}
	}
	return joinAtMost(distinct, "; ", maxSentences)
}

func joinAtMost(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], separator), len(items)-limit)
}

// labelled writes "label: a, b", or nothing if there are no items.
func labelled(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return label + ": " + list(items)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// difference returns, in order, the members of a that b lacks.
func difference(a, b map[string]bool) []string {
	return slices.DeleteFunc(sortedKeys(a), func(name string) bool { return b[name] })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// setChange says how a set differs from the one wanted, or nothing if they are equal.
func setChange(want, got map[string]bool) string {
	return sentences(labelled("missing", difference(want, got)), labelled("unexpected", difference(got, want)))
}

// suggest offers the nearest of the names, or else lists them.
func suggest(name string, names []string) string {
	const maxDistance = 3
	names = sortedKeys(setOf(names))
	if len(names) == 0 {
		return ""
	}
	distance := func(other string) int {
		if strings.HasSuffix(other, "/"+name) {
			return 0
		}
		return levenshtein.ComputeDistance(name, other)
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= maxDistance {
		return "did you mean " + nearest + "?"
	}
	return labelled("there are", names)
}

func inCluster(cluster string) string {
	if cluster == "" {
		return ""
	}
	return " in " + cluster
}

func matching(pattern *regexp.Regexp) string { return "a match for /" + pattern.String() + "/" }

func podCount(n int) string {
	if n == 1 {
		return "1 Pod"
	}
	return strconv.Itoa(n) + " Pods"
}

func exactly(n int) scenario.Count { return scenario.Count{Min: &n, Max: &n} }

func within(count scenario.Count, n int) bool {
	return (count.Min == nil || n >= *count.Min) && (count.Max == nil || n <= *count.Max)
}

func countText(count scenario.Count) string {
	switch {
	case count.Min == nil && count.Max == nil:
		return "any number"
	case count.Max == nil:
		return fmt.Sprintf("at least %d", *count.Min)
	case count.Min == nil:
		return fmt.Sprintf("at most %d", *count.Max)
	case *count.Min == *count.Max:
		return strconv.Itoa(*count.Min)
	}
	return fmt.Sprintf("%d to %d", *count.Min, *count.Max)
}

func countsText(counts map[string]scenario.Count) string {
	var parts []string
	for _, name := range sortedKeys(counts) {
		parts = append(parts, name+": "+countText(counts[name]))
	}
	return list(parts)
}

func nodeSetText(set scenario.NodeSet) string {
	if set.Selector != nil {
		return "nodes with " + set.Selector.String()
	}
	return "[" + joinAtMost(set.Names, ", ", maxNames) + "]"
}

func podSetText(set scenario.PodSet) string {
	switch {
	case set.All && set.Namespace == "":
		return "all"
	case set.All:
		return "all in namespace " + set.Namespace
	case set.Selector == nil:
		return set.Ref.String()
	case set.Namespace == "":
		return set.Selector.String()
	}
	return set.Selector.String() + " in namespace " + set.Namespace
}
