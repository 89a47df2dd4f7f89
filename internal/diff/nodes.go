package diff

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/harness/result"
)

// tried lists the Pods whose evidence is of this step. A DaemonSet's each have a node of their own,
// so only all of them together say where it can go.
func (f *workloadView) tried() []*result.Pod {
	pods := slices.Concat(f.fresh, f.pending)
	if f.ID.Kind == "DaemonSet" {
		pods = slices.Clone(f.Pods)
	}
	return slices.DeleteFunc(pods, func(pod *result.Pod) bool {
		return pod.RuledOut == nil || pod.Node != "" && (pod.Placement == nil || pod.Placement.Route == result.Pinned)
	})
}

func eligibleFor(pods []*result.Pod) []string {
	nodes := map[string]bool{}
	for _, pod := range pods {
		if pod.Placement != nil {
			for _, node := range pod.Placement.Eligible {
				nodes[node] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(nodes))
}

// compareNodes takes a workload with the same counts on both sides, and reports at most one change
// in where its Pods can go, or else in where they do.
func (c *comparison) compareNodes(about subject, views pair[*view], workloads pair[*workloadView]) {
	if len(workloads[from].fresh) == 0 || len(workloads[to].fresh) == 0 {
		return
	}
	routes := map[result.Route]bool{}
	for side, f := range workloads {
		for _, pod := range f.fresh {
			if pod.Placement == nil || pod.RuledOut == nil {
				c.setAside(result.Errored, fmt.Sprintf("the %s side has no evidence of the nodes that were eligible for %s", sideNames[side], about.id))
				return
			}
			routes[pod.Placement.Route] = true
		}
	}
	eligible := both(workloads, func(f *workloadView) []string { return eligibleFor(f.fresh) })
	orderly := views[from].orderly && views[to].orderly && about.id.Kind != "DaemonSet"
	var values pair[string]
	aspect, why := result.AspectEligible, ""
	switch open, moved := opened(views, workloads); {
	case routes[result.Pinned]:
		if !equal(eligible) {
			values = nodeLists(eligible)
		}
	case moved:
		values, why = nodeLists(open), whyNot(workloads, open)
	case !orderly || routes[result.Preempted]:
	case c.contested(views, workloads):
		first := both(workloads, firstEligible)
		values, why = nodeLists(first), whyNot(workloads, first)
	case prefersOthers(views, workloads):
		aspect, values = result.AspectPlacement, nodeLists(both(workloads, func(f *workloadView) []string { return topFor(f.fresh) }))
		if !differ(values) {
			values = both(workloads, func(f *workloadView) string { return perNode(f.fresh) })
		}
	}
	if differ(values) {
		c.changed[about.id] = true
		c.report(topic{about, aspect}, result.Behavior, values, why)
	}
}

// opened reports whether a node that was eligible on one side is shut for good on the other.
func opened(views pair[*view], workloads pair[*workloadView]) (open pair[[]string], moved bool) {
	tried := both(workloads, (*workloadView).tried)
	open = pair[[]string]{views[from].open(tried[from]), views[to].open(tried[to])}
	for side, nodes := range own(open) {
		// A Pod may have been placed between the changes to two nodes.
		if len(views[side].altered) > 1 {
			nodes = without(nodes, views[side].altered)
		}
		moved = moved || len(without(nodes, eligibleFor(tried[side]))) < len(nodes)
	}
	return open, moved
}

func firstEligible(f *workloadView) []string { return f.fresh[0].Placement.Eligible }

// contested reports whether other Pods really leave the first replica different nodes. Those of
// later replicas follow from where the first went.
func (c *comparison) contested(views pair[*view], workloads pair[*workloadView]) bool {
	eligible := both(workloads, firstEligible)
	if equal(eligible) {
		return false
	}
	k := newContest(views, workloads, []*result.Pod{workloads[from].fresh[0], workloads[to].fresh[0]})
	switch {
	case k.causes[result.CauseVolume] && c.scattered[views[to].Name] && (len(views[to].before.Nodes) > 0 || !sameMet(views, workloads)):
		return false
	case sameMet(views, workloads):
		return true
	}
	return len(eligible[from]) != len(eligible[to]) && k.even(k.rivals())
}

func sameMet(views pair[*view], workloads pair[*workloadView]) bool {
	return sameResidents(both(views, func(v *view) []resident { return v.met(workloads[to].ID) }))
}

// whyNot names the causes that rule out, on one side, nodes that the other has.
func whyNot(workloads pair[*workloadView], nodes pair[[]string]) string {
	var reasons pair[string]
	for side, lost := range own(nodes) {
		var causes []result.Cause
		for _, exclusion := range workloads[1-side].fresh[0].RuledOut {
			if len(without(exclusion.Nodes, lost)) < len(exclusion.Nodes) {
				causes = append(causes, exclusion.Cause)
			}
		}
		if len(causes) > 0 {
			reasons[side] = fmt.Sprintf("%s %s ruled out by %s", nodeList(lost), pair[string]{"now", "formerly"}[side], causeList(causes))
		}
	}
	return joined("; ", reasons[:]...)
}

// topFor lists the nodes that had the top score for any of the Pods.
func topFor(pods []*result.Pod) []string {
	var nodes []string
	for _, pod := range pods {
		nodes = sorted(slices.Concat(nodes, pod.Placement.Tied, []string{pod.Node}))
	}
	return nodes
}

func nodesOf(pods []*result.Pod) []string {
	nodes := make([]string, len(pods))
	for i, pod := range pods {
		nodes[i] = pod.Node
	}
	return nodes
}

func perNode(pods []*result.Pod) string {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Node]++
	}
	var list []string
	for _, node := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, fmt.Sprint(node, "=", counts[node]))
	}
	return nodeList(list)
}

// prefersOthers reports whether the Pods land differently, and some replica, on a state that is
// the same on both sides, had other nodes at the top.
func prefersOthers(views pair[*view], workloads pair[*workloadView]) bool {
	fresh := both(workloads, func(f *workloadView) []*result.Pod { return f.fresh })
	if !equal(both(fresh, func(pods []*result.Pod) []string { return topFor(pods[:1]) })) && reweighted(fresh[from][0], fresh[to][0]) {
		return true
	}
	id, pod := workloads[to].ID, fresh[to][0]
	// The scheduler spreads by zone unless it is told otherwise.
	keys := sorted(append([]string{corev1.LabelTopologyZone}, pod.TopologyKeys...))
	described, shut := map[string]string{}, pod.Shut()
	for name, node := range views[to].nodes {
		labels := maps.Clone(node.Labels)
		if !slices.Contains(pod.NodeLabelKeys, corev1.LabelHostname) {
			delete(labels, corev1.LabelHostname)
		}
		_, isShut := slices.BinarySearch(shut, name)
		described[name] = fmt.Sprint(labels, node.Taints, node.Cordoned, node.Allocatable, isShut)
	}
	met := both(views, func(v *view) []resident { return v.met(id) })
	after := func(placed int) (colors pair[coloring]) {
		for side := range colors {
			list := slices.Concat(met[side], residents(fresh[side][:placed], as(id.String())))
			colors[side] = views[to].color(func(node *result.Node) string { return described[node.Name] }, keys, list)
		}
		return colors
	}
	if start := after(0); !symmetric(start) || alike(start, both(fresh, nodesOf)) && alike(start, both(fresh, topFor)) {
		return false
	}
	for i := range min(len(fresh[from]), len(fresh[to])) {
		top := both(fresh, func(pods []*result.Pod) []string { return topFor(pods[i : i+1]) })
		if equal(top) {
			continue
		}
		colors := after(i)
		if !symmetric(colors) || len(barredByVolumes(fresh[from][i]))+len(barredByVolumes(fresh[to][i])) > 0 {
			return false
		}
		if !alike(colors, top) {
			return true
		}
	}
	return false
}

func barredByVolumes(pod *result.Pod) []string {
	for _, exclusion := range pod.RuledOut {
		if exclusion.Cause == result.CauseVolume {
			return exclusion.Nodes
		}
	}
	return nil
}

// reweighted reports whether a score that depends on the Pod and the node alone differs. Scores
// are scaled to the best eligible node, so they compare only between equal sets.
func reweighted(a, b *result.Pod) bool {
	if !slices.Equal(a.Placement.Eligible, b.Placement.Eligible) {
		return false
	}
	fixed := func(score result.NodeScore) [2]int64 {
		return [2]int64{score.Plugins["NodeAffinity"], score.Plugins["TaintToleration"]}
	}
	for _, score := range a.Placement.Scores {
		if slices.ContainsFunc(b.Placement.Scores, func(other result.NodeScore) bool { return other.Node == score.Node && fixed(other) != fixed(score) }) {
			return true
		}
	}
	return false
}
