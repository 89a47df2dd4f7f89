package karmada

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
)

// tie is one way in which a decision could as well have gone. Either some members trade places,
// or some spare replicas go elsewhere.
type tie struct {
	swaps [][2]string
	// shift has the replicas that each member would gain or lose.
	shift map[string]int
}

// apply returns the split that the tie would have given, or nil if it does not bear on this one.
func (t tie) apply(split clusters.Split) clusters.Split {
	other := maps.Clone(split)
	for _, swap := range t.swaps {
		for i, member := range swap {
			if replicas, chosen := split[swap[1-i]]; chosen {
				other[member] = replicas
			} else {
				delete(other, member)
			}
		}
	}
	for member, change := range t.shift {
		if other[member] += change; other[member] < 0 {
			return nil
		} else if other[member] == 0 {
			delete(other, member)
		}
	}
	if maps.Equal(other, split) {
		return nil
	}
	return other
}

// survives reports whether the luck of an earlier decision lives on in a later one that built on it.
func (t tie) survives(before clusters.Split, d decision) bool {
	members := slices.Collect(maps.Keys(t.shift))
	for _, swap := range t.swaps {
		members = append(members, swap[:]...)
	}
	var lead int
	for _, member := range members {
		if _, feasible := d.scores[member]; !feasible {
			return false
		}
		lead -= t.shift[member] * d.result[member]
	}
	// A spare replica stops mattering once those that went without have caught up.
	return t.shift == nil || lead != 0 || maps.Equal(before, d.result)
}

// history is what is known of one binding's luck.
type history struct {
	binding types.UID
	// previous is the result before the latest that differed.
	previous, result clusters.Split
	ties             []tie
	// known is false if the log did not show how the result came about.
	known bool
}

func (p *placement) divided() bool { return p.ReplicaScheduling.ReplicaSchedulingType == "Divided" }

func (p *placement) aggregated() bool {
	return p.divided() && p.ReplicaScheduling.ReplicaDivisionPreference == "Aggregated"
}

// static weights are applied afresh each time, to every member that fits.
func (p *placement) static() bool {
	return p.divided() && !p.aggregated() && p.ReplicaScheduling.WeightPreference.DynamicWeight == ""
}

// picks reports whether the scheduler ranks the members that fit, and may leave some out.
func (p *placement) picks() bool { return !p.static() && (p.divided() || len(p.SpreadConstraints) > 0) }

func (p *placement) byRegion() bool {
	return slices.ContainsFunc(p.SpreadConstraints, func(c spreadConstraint) bool { return c.SpreadByField == "region" })
}

// record adds a decision. Regions has each member's.
func (h *history) record(d decision, b *binding, regions map[string]string) {
	p := b.Spec.Placement
	h.ties = slices.DeleteFunc(h.ties, func(t tie) bool { return !p.picks() || !t.survives(h.result, d) })
	if p.picks() {
		r := ranking{decision: d, before: h.result, replicas: b.Spec.Replicas}
		if p.byRegion() {
			r.regions = regions
		}
		h.ties = slices.Concat(h.ties, r.equalMembers(), r.equalRegions())
	}
	if !maps.Equal(h.result, d.result) {
		h.previous = h.result
	}
	h.result, h.known = d.result, len(d.scores) > 0
}

// alternatives returns the distinct splits that the ties would have given.
func (h *history) alternatives(split clusters.Split) []clusters.Split {
	var others []clusters.Split
	for _, t := range h.ties {
		other := t.apply(split)
		if other != nil && !slices.ContainsFunc(others, func(known clusters.Split) bool { return maps.Equal(known, other) }) {
			others = append(others, other)
		}
	}
	return others
}

// ranking finds where the scheduler's own figures were equal, so that only names settled the order.
type ranking struct {
	decision
	before   clusters.Split
	replicas int
	// regions is set if regions are chosen first.
	regions map[string]string
}

func (r ranking) chosen(member string) bool {
	_, chosen := r.result[member]
	return chosen
}

func (r ranking) capacity(member string) int { return r.room[member] + r.before[member] }

// in lists the members of a region that fit, best first, and counts the chosen ones.
func (r ranking) in(region string) (members []string, chosen int) {
	for member := range r.scores {
		if r.regions[member] == region {
			if members = append(members, member); r.chosen(member) {
				chosen++
			}
		}
	}
	slices.SortFunc(members, func(a, b string) int {
		return cmp.Or(r.scores[b]-r.scores[a], r.capacity(b)-r.capacity(a), cmp.Compare(a, b))
	})
	return members, chosen
}

func (r ranking) equalMembers() []tie {
	var ties []tie
	for _, winner := range slices.Sorted(maps.Keys(r.result)) {
		for _, loser := range slices.Sorted(maps.Keys(r.scores)) {
			// When replicas are taken away, members are ranked by what they have.
			equal := r.capacity(winner) == r.capacity(loser) || r.before[winner] > 0 && r.before[winner] == r.before[loser]
			_, inWinners := r.in(r.regions[winner])
			_, inLosers := r.in(r.regions[loser])
			keepsRegions := r.regions[winner] == r.regions[loser] || inWinners > 1 && inLosers > 0
			if !r.chosen(loser) && r.scores[winner] == r.scores[loser] && equal && keepsRegions {
				ties = append(ties, tie{swaps: [][2]string{{winner, loser}}})
			}
		}
	}
	return ties
}

// worth is what sets one region above another: its members, those with room enough, and their scores.
func (r ranking) worth(members []string) (worth [3]int) {
	for _, member := range members {
		worth[0]++
		if r.capacity(member) >= r.replicas {
			worth[1]++
		}
		worth[2] += r.scores[member]
	}
	return worth
}

func (r ranking) equalRegions() []tie {
	var ties []tie
	regions := slices.Compact(slices.Sorted(maps.Values(r.regions)))
	for _, winner := range regions {
		for _, loser := range regions {
			winners, won := r.in(winner)
			losers, lost := r.in(loser)
			if won == 0 || lost > 0 || r.worth(winners) != r.worth(losers) {
				continue
			}
			var t tie
			for i := range winners {
				t.swaps = append(t.swaps, [2]string{winners[i], losers[i]})
			}
			ties = append(ties, t)
		}
	}
	return ties
}
