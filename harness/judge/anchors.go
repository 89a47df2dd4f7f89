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
		earlier := newHistory(h.scope, anchors)
		for _, d := range earlier.decisions {
			for _, t := range d.open {
				// A rule of the follower's own that tells the nodes apart would have held it in place.
				if matters(d.at, int(t)) && h.alike(d.at, int(t), follower.NodeLabelKeys) {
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
