package judge

import (
	"cmp"
	"fmt"
	"slices"
)

// loose is a Pod that could have taken other nodes, with no other Pod moving for it.
type loose struct {
	*decision
	targets []int32
	// spendsNode and spendsCell are set if placing it cost its node, or its whole cell, the top score.
	spendsNode, spendsCell bool
}

// loosePods finds, in order, the ties that are independent of each other.
func (h *history) loosePods(d *division) []loose {
	var pods []loose
	nodeTop, cellTop, cellTaken := newTimeline(len(h.nodes)), newTimeline(len(d.counts)), newTimeline(len(d.counts))
	for _, f := range h.families {
		lastFollower := -1
		for _, follower := range f.followers {
			lastFollower = max(lastFollower, follower.latest().position)
		}
		byCell := f.spreadsOver(d)
		for _, x := range slices.Backward(f.decisions) {
			from := d.cellOf[x.at]
			l := loose{decision: x, spendsCell: byCell, spendsNode: x.next != nil && nodeTop.next(f, x.at) != x.next.position}
			for _, t := range x.open {
				to := d.cellOf[t]
				stillTop := x.next == nil || nodeTop.next(f, int(t)) == x.next.position
				madeGood := byCell && cellTaken.next(f, to) < cellTop.next(f, from)
				if to != from && stillTop && !madeGood && x.position > lastFollower {
					l.targets = append(l.targets, t)
				}
			}
			if len(l.targets) > 0 {
				pods = append(pods, l)
			}
			cellTaken.mark(x, from)
			nodeTop.mark(x, x.at)
			cellTop.mark(x, from)
			for _, t := range x.tied {
				nodeTop.mark(x, int(t))
				cellTop.mark(x, d.cellOf[t])
			}
		}
	}
	slices.SortFunc(pods, func(a, b loose) int { return cmp.Compare(a.position, b.position) })
	return pods
}

// spreadsOver reports whether the evidence shows that a Pod of the family costs its whole cell the
// top score, and not just its node.
func (f *family) spreadsOver(d *division) bool {
	shown := false
	for _, x := range f.decisions[:len(f.decisions)-1] {
		inCell := func(t int32) bool { return d.cellOf[t] == d.cellOf[x.at] }
		// Only a tie with nodes both within and beyond its cell can tell, unless its own rules are by cell.
		if !slices.Contains(x.TopologyKeys, d.by) && !slices.ContainsFunc(x.tied, inCell) ||
			!slices.ContainsFunc(x.tied, func(t int32) bool { return !inCell(t) }) {
			continue
		}
		if inCell(int32(x.next.at)) || slices.ContainsFunc(x.next.tied, inCell) {
			return false
		}
		shown = true
	}
	return shown
}

// drift is a series of other tie-breaks that all push the same way.
type drift struct {
	moved tally
	// spent has the places that earlier moves have used up.
	spent map[place]bool
	last  *decision
	// first and firstTarget are the move that a message quotes.
	first       *decision
	firstTarget int
}

// place is a node, or a whole cell, as one family sees it.
type place struct {
	family *family
	at     int
	isCell bool
}

func (dr *drift) isFree(d *division, l loose, t int) bool {
	return !dr.spent[place{l.family, t, false}] && !dr.spent[place{l.family, d.cellOf[t], true}]
}

// take moves a Pod to node t, unless it has moved already or the node is used up.
func (dr *drift) take(d *division, l loose, t int) bool {
	if dr.last == l.decision || !dr.isFree(d, l, t) {
		return false
	}
	if dr.first == nil {
		dr.first, dr.firstTarget, dr.spent = l.decision, t, map[place]bool{}
	}
	if l.spendsNode {
		dr.spent[place{l.family, t, false}] = true
	}
	if l.spendsCell {
		dr.spent[place{l.family, d.cellOf[t], true}] = true
	}
	dr.last = l.decision
	dr.moved[l.role]++
	return true
}

// manyTies tries the independent ties together: towards each cell, and away from it.
func (h *history) manyTies(d *division) string {
	pods := h.loosePods(d)
	gains, losses := make([]drift, len(d.counts)), make([]drift, len(d.counts))
	for _, l := range pods {
		for _, t := range l.targets {
			gains[d.cellOf[t]].take(d, l, int(t))
			losses[d.cellOf[l.at]].take(d, l, int(t))
		}
	}
	most := func(cell int) tally { return d.counts[cell].plus(gains[cell].moved) }
	least := func(cell int) tally { return d.counts[cell].minus(losses[cell].moved) }
	for cell := range d.counts {
		high, low := most(cell), least(cell)
		if !d.cellHolds(cell, high) {
			return h.driftText(fmt.Sprintf("put %s on %s", podCount(high[own]+high[other]), d.names[cell]), &gains[cell])
		}
		if !d.cellHolds(cell, low) || !d.cellHolds(cell, tally{high[own], low[other]}) {
			return h.driftText("left too few on "+d.names[cell], &losses[cell], &gains[cell])
		}
	}
	if d.maxSkew != nil && len(d.ranked) > 1 {
		emptiest := slices.SortedFunc(slices.Values(d.ranked), func(a, b int) int { return cmp.Compare(least(a)[own], least(b)[own]) })
		for _, full := range d.ranked {
			empty := emptiest[0]
			if empty == full {
				empty = emptiest[1]
			}
			if skew := most(full)[own] - least(empty)[own]; !d.allowsSkew(skew) {
				return h.driftText(fmt.Sprintf("made the skew %d", skew), &gains[full], &losses[empty])
			}
		}
	}
	if d.domains == nil {
		return ""
	}
	return cmp.Or(
		h.regroup(d, pods, func(_, n int) int { return n }),
		h.regroup(d, pods, func(_, n int) int { return -n }),
		h.regroup(d, pods, func(cell, _ int) int { return most(cell)[own] }),
	)
}

// regroup moves each Pod to the cell with the most pull, given how many other Pods it holds.
func (h *history) regroup(d *division, pods []loose, pull func(cell, n int) int) string {
	counts, occupied := slices.Clone(d.counts), d.occupied
	var dr drift
	for _, l := range pods {
		from := d.cellOf[l.at]
		best, bestPull := -1, pull(from, counts[from][own]-1)
		for _, t := range l.targets {
			if n := pull(d.cellOf[t], counts[d.cellOf[t]][own]); n > bestPull && dr.isFree(d, l, int(t)) {
				best, bestPull = int(t), n
			}
		}
		if best < 0 || !dr.take(d, l, best) {
			continue
		}
		to := d.cellOf[best]
		counts[from][own]--
		occupied += min(counts[from][own], 1) - min(counts[to][own], 1)
		counts[to][own]++
		if !d.allowsDomains(occupied) {
			return h.driftText(fmt.Sprintf("made the number of domains %d", occupied), &dr)
		}
	}
	return ""
}

func (h *history) driftText(outcome string, drifts ...*drift) string {
	dr := drifts[slices.IndexFunc(drifts, func(dr *drift) bool { return dr.first != nil })]
	return h.tieText(dr.first, dr.firstTarget) + "; such ties could have " + outcome
}
