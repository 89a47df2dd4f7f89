package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// anchorLuck finds a tie of a Pod that the history's Pods keep close to or away from, directly or
// through others, where its move from node c to node t matters.
func (h *history) anchorLuck(matters func(c, t int) bool) string {
	seen := map[*result.Pod]bool{}
	// A family's first Pod has the fewest anchors to choose from, and so depends on them the most.
	var queue []pod
	for _, f := range h.families {
		queue = append(queue, f.decisions[0].pod)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		follower := queue[0]
		anchors := h.anchors(follower, seen)
		if len(anchors) == 0 {
			continue
		}
		earlier, isHeld := newHistory(h.scope, anchors), h.heldByNodeRules(follower)
		for _, d := range earlier.decisions {
			for _, t := range d.open {
				if matters(d.at, int(t)) && !isHeld(d.at, int(t)) {
					return "where " + follower.Name + " runs depends on " + d.Name + ": " + h.tieText(d, int(t)) +
						"; pin that Pod, or expect with or apartFrom instead"
				}
			}
		}
		for _, f := range earlier.families {
			queue = append(queue, f.decisions[0].pod)
		}
	}
	return ""
}

// heldByNodeRules tells whether a Pod's own node rules would keep it in place if its anchor moved
// from c to t: they tell the two apart, and are no mere preference.
func (h *history) heldByNodeRules(p pod) func(c, t int) bool {
	index := h.index[p.cluster]
	if p.RuledOut != nil {
		barred := map[int]bool{}
		for _, exclusion := range p.RuledOut {
			for _, name := range exclusion.Nodes {
				if at, present := index[name]; present && exclusion.Cause == result.CauseNodeAffinity {
					barred[at] = true
				}
			}
		}
		return func(c, t int) bool { return barred[c] || barred[t] }
	}
	// One eligible node stands for all those with the same labels.
	var eligible []int
	for _, name := range p.Placement.Eligible {
		at, present := index[name]
		if present && !slices.ContainsFunc(eligible, func(e int) bool { return h.alike(e, at, p.NodeLabelKeys) }) {
			eligible = append(eligible, at)
		}
	}
	allowed := map[int]bool{}
	allows := func(at int) bool {
		if _, known := allowed[at]; !known {
			allowed[at] = slices.ContainsFunc(eligible, func(e int) bool { return h.alike(e, at, p.NodeLabelKeys) })
		}
		return allowed[at]
	}
	// A filter that its node rules do not explain may be a required affinity, which would drag it along.
	if len(p.Attracted) > 0 {
		passed := setOf(p.Placement.Eligible)
		for name, at := range index {
			if !passed[name] && allows(at) {
				return func(int, int) bool { return false }
			}
		}
	}
	return func(c, t int) bool { return !allows(c) || !allows(t) }
}

// anchors finds the Pods, not yet seen, that bore on a Pod's placement through a rule.
func (h *history) anchors(follower pod, seen map[*result.Pod]bool) []pod {
	selectors := slices.Concat(follower.Attracted, follower.Repelled)
	var anchors []pod
	for _, p := range h.candidates(follower.cluster, len(selectors) == 0) {
		if seen[p.Pod] || p.Placement != nil && p.Placement.Order > follower.Placement.Order {
			continue
		}
		if !slices.ContainsFunc(selectors, func(s string) bool { return h.selects(s, p.Pod) }) &&
			!slices.ContainsFunc(p.Repelled, func(s string) bool { return h.selects(s, follower.Pod) }) {
			continue
		}
		if p.Placement == nil {
			h.unrecorded = p.Name
			continue
		}
		seen[p.Pod] = true
		anchors = append(anchors, p)
	}
	return anchors
}

type candidateKey struct {
	cluster   string
	repelling bool
}

// candidates has a cluster's running Pods outside the history, or only those with anti-affinity.
func (h *history) candidates(cluster string, repelling bool) []pod {
	if h.outsiders == nil {
		h.outsiders = map[candidateKey][]pod{}
		inside := map[*result.Pod]bool{}
		for _, d := range h.decisions {
			inside[d.Pod] = true
		}
		for _, c := range h.clusters {
			for i := range c.Pods {
				at, present := h.index[c.Name][c.Pods[i].Node]
				p := pod{Pod: &c.Pods[i], cluster: c.Name, at: at}
				if !present || p.State != result.Running || inside[p.Pod] {
					continue
				}
				all, some := candidateKey{c.Name, false}, candidateKey{c.Name, true}
				h.outsiders[all] = append(h.outsiders[all], p)
				if len(p.Repelled) > 0 {
					h.outsiders[some] = append(h.outsiders[some], p)
				}
			}
		}
	}
	return h.outsiders[candidateKey{cluster, repelling}]
}
