package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/scenario"
)

// The scheduler decided every value that is recorded. This file only bounds the worst that other
// tie-breaks could do, to tell which of those values are sure to come again.

// certainties says what holds of a workload wherever ties send the Pods.
func (f *field) certainties(t *trialWorkload) (e *scenario.ExpectPods, certain bool) {
	e = &scenario.ExpectPods{Pods: scenario.PodSet{Ref: refTo(t.id)}, Running: between(t.running, t.running)}
	all, usable := len(t.pods), len(t.usable)
	switch {
	case all == 0 || t.running+t.pending != all || t.live.pod.Spec.NodeName != "" || t.id.Kind == "Job":
		return e, false
	case t.id.Kind == "DaemonSet":
		// These go first, so only preemption can get in their way.
		return e, t.live.since.IsZero() && t.pending == 0 && !t.entangled && !f.threatened(t)
	case usable == 0 && t.running == 0:
		e.Pending = between(t.pending, t.pending)
		for _, cause := range t.pods[0].Causes {
			if cause.Fixed() && !t.entangled {
				e.Because = append(e.Because, scenario.Because{Cause: cause})
			}
		}
		return e, true
	case t.id.Kind == "Pod" && f.threatened(t):
		return e, false
	case f.assured(t) && t.pending == 0:
	case t.excludes(t) && all > usable && t.pending > 0:
		if e.Pending = between(t.pending, t.pending); t.entangled || f.blockable(t, f.workloads, 0) > 0 {
			e.Running, e.Pending = between(0, usable), between(1, max(all, t.desired))
			return e, true
		}
	default:
		return e, false
	}
	if f.blockable(t, f.workloads[:t.place], 0) == 0 && !f.threatened(t) {
		e.Eligible = f.nodeSet(t, t.usable)
	} else if len(t.open) < len(f.nodes) {
		e.Nodes = f.nodeSet(t, t.open)
	}
	return e, true
}

// assured reports whether there is a node for every replica, however the other Pods are packed.
func (f *field) assured(t *trialWorkload) bool {
	if t.assured == nil {
		t.assured = new(!t.entangled && f.blockable(t, f.workloads, max(len(t.pods), t.desired)-1) < len(t.usable))
	}
	return *t.assured
}

// threatened reports whether some workload of another priority might have to preempt.
func (f *field) threatened(t *trialWorkload) bool {
	return slices.ContainsFunc(f.workloads, func(other *trialWorkload) bool {
		first := other.id.Kind == "DaemonSet" && other.live.since.IsZero() && t.id.Kind != "DaemonSet"
		return other.live.pod.Spec.PriorityClassName != t.live.pod.Spec.PriorityClassName && !first && len(other.pods) > 0 &&
			len(other.usable) > 0 && !f.assured(other)
	})
}

// blockable bounds the nodes that could be closed to a replica by the Pods of the others and by
// some of its own.
func (f *field) blockable(t *trialWorkload, others []*trialWorkload, own int) int {
	blocked, load := 0, map[corev1.ResourceName]float64{}
	add := func(other *trialWorkload, pods int) {
		if t.excludes(other) || other.excludes(t) {
			blocked += pods
		}
		for name := range t.needs {
			load[name] += float64(pods) * other.needs[name]
		}
	}
	for _, other := range others {
		if other != t && f.overlap(t, other) {
			add(other, max(len(other.pods), other.desired))
		}
	}
	add(t, own)
	for name, need := range t.needs {
		spare := make([]float64, len(t.usable))
		for i, node := range t.usable {
			spare[i] = f.capacity[node][name] - need
		}
		slices.Sort(spare)
		// A node is closed once it has lost more than it can spare.
		for _, amount := range spare {
			if load[name] <= amount {
				break
			}
			load[name] -= amount
			blocked++
		}
	}
	return blocked
}

// nodeSet writes nodes as a selector if the workload's own labels say it, or as a short list.
func (f *field) nodeSet(t *trialWorkload, nodes []string) *scenario.NodeSet {
	const longestList = 20
	terms := []string{corev1.LabelHostname}
	for _, key := range t.pods[0].NodeLabelKeys {
		values := map[string]bool{}
		for _, node := range nodes {
			values[f.labels[node][key]] = true
		}
		if !values[""] && len(values) <= longestList && key != corev1.LabelHostname {
			terms = append(terms, fmt.Sprintf("%s in (%s)", key, strings.Join(slices.Sorted(maps.Keys(values)), ", ")))
		}
	}
	text := strings.Join(terms[min(1, len(terms)-1):], ", ")
	selector, err := labels.Parse(text)
	if err == nil && slices.Equal(nodes, slices.DeleteFunc(slices.Clone(f.nodes), func(node string) bool { return !selector.Matches(f.labels[node]) })) {
		return &scenario.NodeSet{Selector: selector}
	}
	if len(nodes) <= longestList {
		return &scenario.NodeSet{Names: nodes}
	}
	return nil
}
