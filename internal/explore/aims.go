package explore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/landfall/landfall/clusters"
)

// aim is a way of choosing that leads to an extreme outcome. What breaks an expectation is mostly
// found at one of those, so they come first when the budget cannot cover everything.
type aim struct {
	// towards, if not zero, is a class of nodes to put Pods on.
	towards uint64
	// crowding is 1 to put Pods together, and -1 to keep them apart.
	crowding int
	// late takes the last of equal options, and so lets Pods be slow to start and to stop.
	late bool
}

// aimsFor starts with the nodes that the scenario singles out: the smallest classes.
func aimsFor(g *graph) []aim {
	sizes := map[uint64]int{}
	for _, node := range g.nodes {
		sizes[node.class]++
	}
	var singled []aim
	for _, class := range slices.SortedFunc(maps.Keys(sizes), func(a, b uint64) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }) {
		if len(sizes) > 1 {
			singled = append(singled, aim{towards: class, crowding: 1})
		}
	}
	first := min(len(singled), 2)
	return slices.Concat(singled[:first], []aim{{crowding: 1}, {crowding: -1, late: true}, {crowding: 1, late: true}, {crowding: -1}}, singled[first:])
}

// pick returns the best of some options, by their indexes.
func (a aim) pick(g *graph, options []clusters.Option, among []int) int {
	best, bestScore := -1, [2]int{}
	for _, i := range among {
		score := a.score(g, options[i])
		if order := slices.Compare(score[:], bestScore[:]); best < 0 || order > 0 || order == 0 && a.late {
			best, bestScore = i, score
		}
	}
	return best
}

func (a aim) score(g *graph, option clusters.Option) (score [2]int) {
	for i, fact := range slices.Concat(option.Add, option.Remove) {
		at, onNode := g.nodeOf(fact)
		if !onNode || fact.Workload == "" {
			continue
		}
		sign := 1
		if i >= len(option.Add) {
			sign = -1
		}
		if g.nodes[at].class == a.towards {
			score[0] += sign
		}
		score[1] += sign * a.crowding * g.crowd(at, fact)
	}
	return score
}

// crowd measures how much of a workload is near a node. The Pods of its other revisions count
// against it: the new ones gather where the old ones have gone.
func (g *graph) crowd(at int, of clusters.Fact) (crowd int) {
	for _, fact := range g.facts {
		other, onNode := g.nodeOf(fact)
		if !onNode || fact.Workload == "" {
			continue
		}
		nearness := 0
		if other == at {
			nearness++
		}
		for _, d := range g.sites[g.nodes[at].site] {
			if slices.Contains(g.sites[g.nodes[other].site], d) {
				nearness++
			}
		}
		switch {
		case fact.Workload != of.Workload:
			crowd += nearness
		case fact.Revision == of.Revision:
			crowd += 4 * nearness
		default:
			crowd -= 4 * nearness
		}
	}
	return crowd
}
