package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

func podsOf(cluster *result.Cluster) []*result.Pod { return pointers(cluster.Pods) }

func ownedBy(pods []*result.Pod, id result.ObjectID) []*result.Pod {
	return only(pods, func(pod *result.Pod) bool { return workload.PodID(pod) == id || slices.Contains(pod.Owners, id) })
}

func podsByWorkload(pods []*result.Pod) string {
	var entries []string
	for _, g := range groupBy(pods, workload.Of) {
		entry := g.key.String()
		if len(g.items) > 1 {
			entry += " x" + strconv.Itoa(len(g.items))
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return some(entries, 3)
}

var stateWords = map[result.PodState]string{result.Pending: "Pending", result.NotStarted: "unable to start"}

func stateWord(state result.PodState) string { return cmp.Or(stateWords[state], string(state)) }

// podStates reads "5 running, 1 Pending".
func podStates(pods []*result.Pod) string {
	counts := map[result.PodState]int{}
	for _, pod := range pods {
		counts[pod.State]++
	}
	parts := []string{tally(counts[result.Running], "running")}
	delete(counts, result.Running)
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, tally(counts[state], stateWord(state)))
	}
	return join(", ", parts...)
}

// wrongIn explains the Pods of a cluster that do not run, are refused or were never made.
func wrongIn(cluster *result.Cluster) []block {
	return append(podsNotRunning(cluster.Name, podsOf(cluster), brief), refusedOrNotPlaced(cluster)...)
}

func refusedOrNotPlaced(cluster *result.Cluster) []block {
	var blocks []block
	add := func(id result.ObjectID, what, label, message string) {
		b := block{Tone: warn, subject: id.String() + wrapped(" in ", cluster.Name, ""), cause: what + ownName.ReplaceAllString(message, "")}
		b.Title = b.subject + ": " + what
		b.fact(label, message, plain)
		blocks = append(blocks, b)
	}
	for _, w := range workload.All(cluster) {
		if w.Refused != "" {
			add(w.ID, "its Pods are refused", "refused", w.Refused)
		}
	}
	for _, r := range cluster.Refusals {
		add(workload.Top(r.Object, r.Owners), fmt.Sprintf("%s may not %s %s", r.By, r.Verb, r.Resource), "refused", r.Message)
	}
	for _, n := range cluster.NotPlaced {
		add(n.Object, "not placed", "because", n.Reason)
	}
	return blocks
}

// podsNotRunning explains the Pods that do not run, those of a workload with one symptom together.
func podsNotRunning(cluster string, pods []*result.Pod, limit extent) []block {
	type symptom struct {
		workload result.ObjectID
		state    result.PodState
		message  string
	}
	groups := groupBy(only(pods, (*result.Pod).Stuck), func(pod *result.Pod) symptom {
		return symptom{workload.Of(pod), pod.State, pod.Message}
	})
	return each(groups, func(g group[symptom, *result.Pod]) block {
		pod := g.items[0]
		b := block{Tone: warn, subject: g.key.workload.String() + wrapped(" in ", cluster, "")}
		b.Title = fmt.Sprintf("%s %s (%s)", count(len(g.items), "Pod"), stateWord(pod.State), b.subject)
		causes := workload.Causes(pod)
		b.fact("because", causeNames(causes), plain)
		if slices.Contains(causes, result.CauseNodeAffinity) {
			b.fact("asks for", pod.NodeRules, plain)
		}
		b.fact("message", pod.Message, plain)
		b.fact("one cause away", nearMisses(pod, limit), plain)
		b.cause = fmt.Sprint(pod.State, b.Facts)
		return b
	})
}

// nearMisses names the nodes that a single cause keeps an unplaced Pod from.
func nearMisses(pod *result.Pod, limit extent) string {
	if pod.Node != "" {
		return ""
	}
	causes := causesByNode(pod)
	var lines []string
	for _, exclusion := range pod.RuledOut {
		if nodes := only(exclusion.Nodes, func(node string) bool { return len(causes[node]) == 1 }); len(nodes) > 0 {
			lines = append(lines, fmt.Sprintf("%s: only %s", nodeNames(nodes, limit.names), exclusion.Cause))
		}
	}
	return strings.Join(lines, "\n")
}

// placement explains where some Pods of a cluster went. The workload may be zero.
func placement(cluster *result.Cluster, workload result.ObjectID, pods []*result.Pod, labelKeys []string, limit extent) block {
	b := block{Title: join(" ", "Pods", wrapped("in ", cluster.Name, "")) + ": " + cmp.Or(podStates(pods), "none")}
	for _, w := range cluster.Workloads {
		if w.ID != workload && !slices.Contains(w.Owners, workload) {
			continue
		}
		b.fact("refused", w.Refused, bad)
		if w.ID == workload && w.Rollout == result.RolloutStuck {
			b.fact("rollout", join(": ", "stuck", w.RolloutMessage), warn)
		}
	}
	for _, r := range cluster.Refusals {
		if r.Object == workload || slices.Contains(r.Owners, workload) {
			b.fact("refused", r.String(), bad)
		}
	}
	b.Facts = distinct(b.Facts)
	b.fact("evicted", some(each(ownedBy(pointers(cluster.Evicted), workload), func(pod *result.Pod) string {
		return pod.Name + wrapped(" from ", pod.Node, "")
	}), limit.names), warn)
	if len(pods) > 0 {
		b.Table = nodeTable(cluster, pods, labelKeys, limit)
	}
	b.Children = once(podsNotRunning(cluster.Name, pods, limit))
	return b
}

// scores shows the first decision among the Pods that was scored, plugin by plugin. Later ones
// are bent by the Pods that came before them.
func scores(pods []*result.Pod) []block {
	scored := only(pods, func(pod *result.Pod) bool { return pod.Placement != nil && len(pod.Placement.Scores) > 0 })
	if len(scored) == 0 {
		return nil
	}
	pod := slices.MinFunc(scored, func(a, b *result.Pod) int { return cmp.Compare(a.Placement.Order, b.Placement.Order) })
	all := pod.Placement.Scores
	used := map[string]bool{}
	for _, score := range all {
		for plugin, points := range score.Plugins {
			if points != 0 {
				used[plugin] = true
			}
		}
	}
	plugins := slices.Sorted(maps.Keys(used))
	t := &table{Head: append([]string{"Node", "Total"}, plugins...)}
	for _, g := range groupBy(all, func(s result.NodeScore) string { return fmt.Sprint(s.Total, s.Plugins) }) {
		row := []cell{
			{Text: nodeNames(each(g.items, func(s result.NodeScore) string { return s.Node }), whole.names)},
			{Text: strconv.FormatInt(g.items[0].Total, 10)},
		}
		for _, plugin := range plugins {
			row = append(row, cell{Text: strconv.FormatInt(g.items[0].Plugins[plugin], 10)})
		}
		t.add(row...)
	}
	if more := len(pod.Placement.Eligible) - len(all); more > 0 {
		t.Omitted = "and " + count(more, "more eligible node") + " that scored no higher"
	}
	return t.titled(fmt.Sprintf("Scores when %s was placed on %s", pod.Name, pod.Node), plain)
}
