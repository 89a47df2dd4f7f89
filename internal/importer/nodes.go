package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

var nodesResource = resource{"", "nodes", false, v1}

func (r *reader) readNodes(ctx context.Context) {
	nodes, err := listIn[corev1.Node](ctx, r, nodesResource, "")
	if err == nil && len(nodes) == 0 {
		err = errors.New("the cluster has neither nodes nor Karmada members")
	}
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("there can be no topology without the nodes: %w", err))
		return
	}
	r.topology.Nodes = r.fold(nodes)
	for _, node := range nodes {
		if isClosed(node) {
			r.cordoned = append(r.cordoned, node.Name)
		}
	}
	if len(r.cordoned) > 0 {
		r.gap("nodes that are cordoned, not ready or under pressure are cordoned here, once their Pods are back: %s", strings.Join(r.cordoned, ", "))
	}
}

// isCondition reports whether a taint is one that Kubernetes keeps in step with a node's state.
func isCondition(taint corev1.Taint) bool { return clusters.IsConditionTaint(taint.Key) }

func isClosed(node *corev1.Node) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, isCondition)
}

// mentions returns the text of every fixture, and the set of its strings.
func (im *Import) mentions() (text string, words map[string]bool) {
	var all strings.Builder
	for _, file := range im.fixtureFiles() {
		for _, object := range file.objects {
			all.WriteString(textOf(object.Object))
		}
	}
	words = map[string]bool{}
	for word := range strings.FieldsFuncSeq(all.String(), func(r rune) bool { return strings.ContainsRune(`"'\`, r) }) {
		words[word] = true
	}
	return all.String(), words
}

// fold puts like nodes in groups. A node keeps its own name if anything refers to it, and a
// label that only tells nodes apart is dropped unless anything mentions it.
func (im *Import) fold(nodes []*corev1.Node) []clusters.NodeGroup {
	text, words := im.mentions()
	serial := serialLabels(nodes)
	maps.DeleteFunc(serial, func(key string, _ bool) bool { return strings.Contains(text, key) })
	if len(serial) > 0 {
		im.gap("node labels that differ on every node and that nothing mentions are left out: %s", strings.Join(slices.Sorted(maps.Keys(serial)), ", "))
	}
	groups, shapes, names := map[string]clusters.NodeGroup{}, map[string]string{}, []string{}
	for _, node := range nodes {
		group, hostname := describe(node, serial), node.Labels[corev1.LabelHostname]
		shapes[node.Name] = textOf(group)
		if isClosed(node) || words[node.Name] || words[hostname] {
			shapes[node.Name] = node.Name
		}
		if hostname != "" && hostname != node.Name {
			group.Labels[corev1.LabelHostname] = hostname
		}
		group.Name = node.Name
		groups[node.Name], names = group, append(names, node.Name)
	}
	slices.Sort(names)
	// A run such as worker-1 to worker-9 is a group already, and keeps its names.
	runs := wholeRuns(names, shapes)
	var folded []clusters.NodeGroup
	taken := map[string]bool{}
	for _, name := range names {
		taken[name], taken[stem(name)] = true, true
	}
	for _, alike := range groupBy(names, func(name string) string {
		if runs[stem(name)] && stem(name) != name {
			return "run " + stem(name)
		}
		return shapes[name]
	}) {
		group := groups[alike[0]]
		if len(alike) > 1 {
			delete(group.Labels, corev1.LabelHostname)
			if group.Name, group.Count = stem(alike[0]), new(len(alike)); !runs[group.Name] || group.Name == alike[0] {
				group.Name = groupName(group.Labels, taken)
				im.renamed = append(im.renamed, fmt.Sprintf("%s-1 to %[1]s-%d: %s", group.Name, len(alike), strings.Join(alike, ", ")))
			}
		}
		for i, name := range alike {
			im.names[name] = name
			if len(alike) > 1 && (!runs[stem(name)] || group.Name != stem(name)) {
				im.names[name] = group.Name + "-" + strconv.Itoa(i+1)
			}
		}
		folded = append(folded, group)
	}
	return folded
}

func describe(node *corev1.Node, serial map[string]bool) clusters.NodeGroup {
	group := clusters.NodeGroup{Labels: map[string]string{}, Capacity: map[string]string{}}
	given := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	for key, value := range node.Labels {
		stable := strings.TrimPrefix(key, "beta.")
		if usual, has := given[stable]; !serial[key] && key != corev1.LabelHostname && (!has || usual != value) {
			group.Labels[key] = value
		}
	}
	for _, taint := range node.Spec.Taints {
		if !isCondition(taint) {
			group.Taints = append(group.Taints, taint.ToString())
		}
	}
	slices.Sort(group.Taints)
	for name, amount := range node.Status.Allocatable {
		if _, defaulted := clusters.DefaultCapacity()[name]; defaulted || !amount.IsZero() {
			group.Capacity[string(name)] = amount.String()
		}
	}
	return group
}

// serialLabels finds the labels of which no two nodes share a value, such as an instance's ID. A
// small cluster may have a node in each zone, so it has none.
func serialLabels(nodes []*corev1.Node) map[string]bool {
	const fewest = 8
	values := map[string][]string{}
	for _, node := range nodes {
		for key, value := range node.Labels {
			values[key] = append(values[key], value)
		}
	}
	serial := map[string]bool{}
	for key, list := range values {
		slices.Sort(list)
		if n := len(list); n >= fewest && len(slices.Compact(list)) == n && key != corev1.LabelHostname && key != corev1.LabelTopologyZone {
			serial[key] = true
		}
	}
	return serial
}

var numbered = regexp.MustCompile(`-[1-9][0-9]*$`)

func stem(name string) string { return numbered.ReplaceAllString(name, "") }

// wholeRuns finds the stems whose nodes are all alike, and numbered from 1 with no gap.
func wholeRuns(names []string, shapes map[string]string) map[string]bool {
	runs := map[string]bool{}
	for _, run := range groupBy(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return stem(name) == name }), stem) {
		whole := len(run) > 1
		for i := range run {
			whole = whole && shapes[stem(run[0])+"-"+strconv.Itoa(i+1)] == shapes[run[0]]
		}
		runs[stem(run[0])] = whole
	}
	return runs
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// groupName says the zone and the instance type, as far as the labels do.
func groupName(labels map[string]string, taken map[string]bool) string {
	const longest = 48
	base := strings.ToLower("node " + labels[corev1.LabelTopologyZone] + " " + labels[corev1.LabelInstanceTypeStable])
	base = notInNames.ReplaceAllString(base, "-")
	base = strings.TrimSuffix(base[:min(len(base), longest)], "-")
	name := base
	for n := 2; taken[name]; n++ {
		name = base + "-g" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// groupBy keeps the order in which the keys first appear.
func groupBy(names []string, key func(string) string) (groups [][]string) {
	places := map[string]int{}
	for _, name := range names {
		k := key(name)
		if _, known := places[k]; !known {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], name)
	}
	return groups
}
