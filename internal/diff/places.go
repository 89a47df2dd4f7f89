package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// places is where the Pods that a workload places in one step can go.
type places struct {
	placed, blind, tied bool
	// open has the nodes that no fixed cause rules out, and best those that had the top score for any Pod.
	open, eligible, best []string
	// bests has the best nodes of single outcomes.
	bests []string
	// first has the nodes that were eligible for the first Pod, and room their number in each outcome.
	first []string
	room  span
	rooms []string
	// ruledOut has the nodes that each cause kept the first Pod from.
	ruledOut map[result.Cause][]string
	limits   map[string]*limit
	// layouts name the nodes, and shapes only count the Pods on them.
	layouts, shapes []string
}

func (p *places) add(w *workload.Workload, l *layout) {
	kept, fresh := l.split(w)
	if len(fresh) == 0 {
		return
	}
	if !p.placed {
		p.placed, p.ruledOut, p.limits = true, map[result.Cause][]string{}, map[string]*limit{}
	}
	if slices.ContainsFunc(fresh, func(pod *result.Pod) bool { return pod.Placement == nil || pod.RuledOut == nil }) {
		p.blind = true
		return
	}
	open, eligible, best := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, pod := range fresh {
		mark(eligible, pod.Placement.Eligible)
		mark(best, pod.Placement.Tied)
		best[pod.Node], p.tied = true, p.tied || len(pod.Placement.Tied) > 0
		switch {
		case pod.Placement.Route == result.Pinned:
			open[pod.Node], eligible[pod.Node] = true, true
		case i == 0 || len(open) < len(l.nodes):
			mark(open, without(l.nodes, pod.Shut()))
		}
	}
	p.open, p.eligible, p.best = union(p.open, namesIn(open)...), union(p.eligible, namesIn(eligible)...), union(p.best, namesIn(best)...)
	p.bests = union(p.bests, strings.Join(namesIn(best), " "))
	// Each Pod of a DaemonSet has one node, so the rest would tell only which came first.
	if w.ID.Kind != "DaemonSet" {
		p.first = union(p.first, fresh[0].Placement.Eligible...)
		p.room.add(len(fresh[0].Placement.Eligible))
		p.rooms = union(p.rooms, fmt.Sprint(len(fresh[0].Placement.Eligible)))
		for key, one := range l.limits(kept, fresh, namesIn(open)) {
			all := entry(p.limits, key)
			*all = limit{max(all.most, one.most), max(all.skew, one.skew), one.domains, union(all.seen, fmt.Sprint(one.most, one.skew))}
		}
	}
	for _, exclusion := range fresh[0].RuledOut {
		p.ruledOut[exclusion.Cause] = union(p.ruledOut[exclusion.Cause], exclusion.Nodes...)
	}
	all := slices.Concat(kept, fresh)
	p.layouts = union(p.layouts, perNode(all))
	byNode, byZone := l.shape(all, corev1.LabelHostname), l.shape(all, corev1.LabelTopologyZone)
	p.shapes = union(p.shapes, joined(", ", sums(byNode, "node"), sums(byZone, "zone")))
}

func mark(set map[string]bool, names []string) {
	for _, name := range names {
		set[name] = true
	}
}

func namesIn(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }

func perNode(pods []*result.Pod) string {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Node]++
	}
	var list []string
	for _, node := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, fmt.Sprint(node, "=", counts[node]))
	}
	return strings.Join(list, ", ")
}

// sums reads "2+1+1 by node", and counts a long run of equal numbers: "2+30x1 by node".
func sums(shape []int, by string) string {
	const longestRun = 4
	var terms []string
	for len(shape) > 0 {
		run := len(shape) - len(without(shape, shape[:1]))
		if run > longestRun {
			terms = append(terms, fmt.Sprint(run, "x", shape[0]))
		} else {
			terms = append(terms, slices.Repeat([]string{fmt.Sprint(shape[0])}, run)...)
		}
		shape = shape[run:]
	}
	if len(terms) == 0 {
		return ""
	}
	return strings.Join(terms, "+") + " by " + by
}

// comparePlaces takes a workload with the same counts on both sides. It reports at most one change:
// in where its Pods can go, in how they can gather, or else in where they do go.
func (c *comparison) comparePlaces(about subject, p pair[*places]) {
	if !p[from].placed || !p[to].placed {
		return
	}
	for side := range p {
		if p[side].blind {
			c.setAside(result.Errored, fmt.Sprintf("the %s side has no evidence of the nodes that were eligible for %s", sideNames[side], about.id))
			return
		}
	}
	open, best := both(p, func(p *places) []string { return p.open }), both(p, func(p *places) []string { return p.best })
	guarantee, changed := guaranteeOf(about, p)
	layouts := both(p, func(p *places) []string { return p.layouts })
	certain := !p[from].tied && !p[to].tied && len(layouts[from]) == 1 && len(layouts[to]) == 1
	if !certain {
		layouts = both(p, func(p *places) []string { return p.shapes })
	}
	eligible, placement := topic{about, result.AspectEligible}, topic{about, result.AspectPlacement}
	switch {
	case opened(p, open):
		c.report(difference{topic: eligible, severity: result.Behavior, values: nodeLists(open), why: whyNot(p, open)})
	case p[from].room != p[to].room:
		first := both(p, func(p *places) []string { return p.first })
		values := both(p, func(p *places) string { return fmt.Sprint(p.room, " of ", len(p.open), " nodes") })
		if p[from].room.least == len(first[from]) && p[to].room.least == len(first[to]) && certain {
			values = nodeLists(first)
		}
		c.report(difference{eligible, result.Behavior, values, whyNot(p, first), pair[[]string]{p[from].rooms, p[to].rooms}})
	case changed:
		c.report(guarantee)
	case !equal(best):
		c.report(difference{placement, result.Behavior, nodeLists(best), "", pair[[]string]{p[from].bests, p[to].bests}})
	case !equal(layouts):
		c.report(difference{placement, result.Behavior, both(layouts, alternatives), "", layouts})
	}
}

// opened reports whether a node that was eligible on one side is shut for good on the other, or is not there.
func opened(p pair[*places], open pair[[]string]) bool {
	for side, nodes := range own(open) {
		if len(without(nodes, p[side].eligible)) < len(nodes) {
			return true
		}
	}
	return false
}

// guaranteeOf takes the strictest limit that differs, if any does.
func guaranteeOf(about subject, p pair[*places]) (d difference, found bool) {
	var differing []string
	for key, before := range p[from].limits {
		after := p[to].limits[key]
		if after != nil && (before.most != after.most || before.skew != after.skew) {
			differing = append(differing, key)
		}
	}
	if len(differing) == 0 {
		return d, false
	}
	skew := func(key string) int { return min(p[from].limits[key].skew, p[to].limits[key].skew) }
	key := slices.MinFunc(differing, func(a, b string) int {
		return cmp.Or(skew(a)-skew(b), p[from].limits[a].domains-p[from].limits[b].domains, cmp.Compare(a, b))
	})
	limits := both(p, func(p *places) *limit { return p.limits[key] })
	by := cmp.Or(map[string]string{corev1.LabelHostname: "node", corev1.LabelTopologyZone: "zone"}[key], "value of "+key)
	wording, sizes := "at most %d per %s", both(limits, func(l *limit) int { return l.most })
	// A spread is about the skew, and anti-affinity keeps both at one.
	if !differ(sizes) || min(sizes[from], sizes[to]) > skew(key) && limits[from].skew != limits[to].skew {
		wording, sizes = "a skew of at most %d by %s", both(limits, func(l *limit) int { return l.skew })
	}
	return difference{
		topic: topic{about, result.AspectGuarantee}, severity: breakingIf(sizes[to] > sizes[from]),
		values: both(sizes, func(n int) string { return fmt.Sprintf(wording, n, by) }),
		why:    "this is what the scheduler's filters allow, whatever its scores prefer",
		seen:   both(limits, func(l *limit) []string { return l.seen }),
	}, true
}

// whyNot names the causes that rule out, on one side, nodes that the other has.
func whyNot(p pair[*places], nodes pair[[]string]) string {
	var reasons pair[string]
	for side, lost := range own(nodes) {
		var causes []result.Cause
		for cause, excluded := range p[1-side].ruledOut {
			if len(without(lost, excluded)) < len(lost) {
				causes = append(causes, cause)
			}
		}
		if len(causes) > 0 {
			reasons[side] = fmt.Sprintf("%s %s ruled out by %s", nodeList(lost), pair[string]{"now", "formerly"}[side], causeList(causes))
		}
	}
	return joined("; ", reasons[:]...)
}

func alternatives(texts []string) string {
	const shown = 3
	if len(texts) > shown {
		return fmt.Sprintf("%s; or %d more", strings.Join(texts[:shown], "; or "), len(texts)-shown)
	}
	return strings.Join(texts, "; or ")
}
