package judge

import (
	"cmp"
	"slices"
)

// luck says how other tie-breaks would have broken a claim that holds, or nothing if none would.
func (h *history) luck(d *division) string {
	if luck := h.oneTie(d); luck != "" {
		return luck
	}
	return h.manyTies(d)
}

// later counts, on a walk back through a history, the Pods that have been passed.
type later struct {
	nodes, cells []tally
	touched      []int
}

func (l *later) add(d *division, p pod) {
	l.nodes[p.at][p.role]++
	l.cells[d.cellOf[p.at]][p.role]++
	l.touched = append(l.touched, p.at)
}

func (l *later) reset(d *division) {
	for _, at := range l.touched {
		l.nodes[at], l.cells[d.cellOf[at]] = tally{}, tally{}
	}
	l.touched = l.touched[:0]
}

// oneTie tries each open tie alone. The Pod moves from c to t, and the later Pods that answer to it
// trade either those two nodes or their two cells, as the evidence does not say by which label
// they answer. The claim must survive one of the two.
func (h *history) oneTie(d *division) string {
	newLater := func() *later {
		return &later{nodes: make([]tally, len(h.nodes)), cells: make([]tally, len(d.counts))}
	}
	// Followers with node rules of their own only follow between nodes that those cannot tell apart.
	free, ruled := newLater(), newLater()
	top := newTimeline(len(d.counts))
	for _, f := range h.families {
		if !slices.ContainsFunc(f.decisions, func(x *decision) bool { return len(x.open) > 0 }) {
			continue
		}
		walk, keys := f.withFollowers()
		for _, x := range slices.Backward(walk) {
			if x.family != f {
				if len(x.NodeLabelKeys) > 0 {
					ruled.add(d, x.pod)
				} else {
					free.add(d, x.pod)
				}
				continue
			}
			from := d.cellOf[x.at]
			for _, node := range x.open {
				t := int(node)
				to := d.cellOf[t]
				if to == from {
					continue
				}
				byNode, byCell := free.nodes[x.at].minus(free.nodes[t]), free.cells[from].minus(free.cells[to])
				if h.alike(x.at, t, keys) {
					byNode = byNode.plus(ruled.nodes[x.at]).minus(ruled.nodes[t])
					byCell = byCell.plus(ruled.cells[from]).minus(ruled.cells[to])
				}
				byNode[x.role]++
				byCell[x.role]++
				// If the family stayed in this cell and never had the other on top again, all of it moves.
				gathers := x.next != nil && d.cellOf[x.next.at] == from && top.next(f, to) == never
				if !d.survives(from, to, byCell) && (gathers || !d.survives(from, to, byNode)) {
					return h.tieText(x, t) + ", and that choice would have broken this"
				}
			}
			free.add(d, x.pod)
			top.mark(x, from)
			for _, t := range x.tied {
				top.mark(x, d.cellOf[t])
			}
		}
		free.reset(d)
		ruled.reset(d)
	}
	return ""
}

// withFollowers has the family's decisions and its followers' in order, and the node labels that
// the followers' rules mention.
func (f *family) withFollowers() (walk []*decision, keys []string) {
	walk = slices.Clone(f.decisions)
	for _, follower := range f.followers {
		walk = append(walk, follower.decisions...)
		keys = append(keys, follower.latest().NodeLabelKeys...)
	}
	slices.SortFunc(walk, func(a, b *decision) int { return cmp.Compare(a.position, b.position) })
	return walk, sortedKeys(setOf(keys))
}
