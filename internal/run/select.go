package run

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Select keeps the scenarios whose labels and name match. A nil filter matches all.
func Select(scenarios []*scenario.Scenario, selector labels.Selector, name *regexp.Regexp) []*scenario.Scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s *scenario.Scenario) bool {
		return selector != nil && !selector.Matches(labels.Set(s.Labels)) || name != nil && !name.MatchString(s.Name)
	})
}

// Shard keeps one of total parts, counted from 1. The parts depend on the scenarios' names alone,
// so machines that list files in different orders still agree.
func Shard(scenarios []*scenario.Scenario, index, total int) ([]*scenario.Scenario, *result.Shard) {
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.Name
	}
	slices.Sort(names)
	digest := sha256.Sum256([]byte(strings.Join(names, "\n")))
	part := slices.DeleteFunc(slices.Clone(scenarios), func(s *scenario.Scenario) bool {
		place, _ := slices.BinarySearch(names, s.Name)
		return place%total != index-1
	})
	return part, &result.Shard{Index: index, Total: total, Suite: fmt.Sprintf("%x", digest[:8])}
}
