package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
)

const (
	hostnameLabel = "kubernetes.io/hostname"
	zoneLabel     = "topology.kubernetes.io/zone"
	// smallCluster is the most nodes for which every Pod is worth naming.
	smallCluster = 12
)

// extent bounds a table of nodes: its rows, and the names in one row.
type extent struct{ rows, names int }

var (
	brief = extent{rows: 20, names: 4}
	whole = extent{rows: math.MaxInt, names: math.MaxInt}
)

// nodeRow is a node's cells: what it is like, then what became of the Pods there.
type nodeRow struct {
	name               string
	rank               rank
	traits, scheduling []cell
}

// nodeTable shows how every node of a cluster fared for some of its Pods.
func nodeTable(cluster *result.Cluster, pods []*result.Pod, labelKeys []string, limit extent) *table {
	keys := keysThatMatter(pods, labelKeys)
	fits := fitsOf(cluster.Nodes, pods)
	others := neighbours(cluster, pods)
	short := shortOf(pods, result.CauseResources)
	held := map[string]int{}
	for _, pod := range pods {
		held[pod.Node]++
	}
	rows := each(cluster.Nodes, func(node result.Node) nodeRow {
		placed, pending := fits.forPlaced(node.Name), fits.forPending(node.Name)
		row := nodeRow{name: node.Name, rank: min(placed.rank, pending.rank)}
		for _, key := range keys {
			value, found := node.Labels[key]
			if found {
				value = cmp.Or(value, `""`)
			}
			row.traits = append(row.traits, cell{Text: cmp.Or(value, "-")})
		}
		allocatable := ""
		if short {
			allocatable = pairs(node.Allocatable)
		}
		row.traits = append(row.traits, cell{Text: taintsOf(node)}, cell{Text: allocatable}, cell{Text: podsByWorkload(others[node.Name])})
		row.scheduling = []cell{{Text: strconv.Itoa(held[node.Name])}, placed.cell(), pending.cell()}
		return row
	})
	slices.SortFunc(rows, func(a, b nodeRow) int {
		return cmp.Or(cmp.Compare(held[b.name], held[a.name]), cmp.Compare(a.rank, b.rank), compareNames(a.name, b.name))
	})
	head := slices.Concat([]string{"Node"}, keys,
		[]string{"Taints", "Allocatable", "Other Pods", "Pods", "For placed Pods", "For Pending Pods"})
	return fold(head, rows, limit).compact()
}

// fold gives like nodes one row. If that leaves too many, nodes that fit alike count as like.
func fold(head []string, rows []nodeRow, limit extent) *table {
	groups := groupBy(rows, func(row nodeRow) string { return fmt.Sprintf("%q%q", row.traits, row.scheduling) })
	if len(groups) > limit.rows {
		groups = groupBy(rows, func(row nodeRow) string { return fmt.Sprintf("%q", row.scheduling) })
	}
	if len(groups) > limit.rows {
		// Half of the rows go to the nearest nodes, and half to the commonest fits.
		slices.SortStableFunc(groups[limit.rows/2:], func(a, b group[string, nodeRow]) int { return cmp.Compare(len(b.items), len(a.items)) })
	}
	t := &table{Head: head}
	left := len(rows)
	for _, g := range groups[:min(len(groups), limit.rows)] {
		cells := []cell{{Text: nodeNames(each(g.items, func(row nodeRow) string { return row.name }), limit.names)}}
		for i, trait := range g.items[0].traits {
			if values := distinct(each(g.items, func(row nodeRow) cell { return row.traits[i] })); len(values) > 1 {
				trait = cell{fmt.Sprintf("(%d different)", len(values)), faint}
			}
			cells = append(cells, trait)
		}
		scheduling := slices.Clone(g.items[0].scheduling)
		if len(g.items) > 1 && scheduling[0].Text != "0" {
			scheduling[0].Text += " each"
		}
		t.add(append(cells, scheduling...)...)
		left -= len(g.items)
	}
	if left > 0 {
		t.Omitted = "and " + count(left, "more node") + "; the JSON and HTML reports have them all"
	}
	return t
}

// keysThatMatter leaves out the hostname, which would only repeat the name and keep rows from folding.
func keysThatMatter(pods []*result.Pod, mentioned []string) []string {
	keys := slices.Clone(mentioned)
	for _, pod := range pods {
		keys = append(keys, pod.NodeLabelKeys...)
	}
	return only(distinct(keys), func(key string) bool { return key != hostnameLabel })
}

func taintsOf(node result.Node) string {
	taints := only(node.Taints, func(taint string) bool {
		return !node.Cordoned || !strings.HasPrefix(taint, "node.kubernetes.io/unschedulable")
	})
	if node.Cordoned {
		taints = append(taints, "(cordoned)")
	}
	return strings.Join(taints, ", ")
}

// shortOf reports whether a cause keeps any of the Pods off any node.
func shortOf(pods []*result.Pod, cause result.Cause) bool {
	return slices.ContainsFunc(pods, func(pod *result.Pod) bool {
		return slices.Contains(pod.Causes, cause) ||
			slices.ContainsFunc(pod.RuledOut, func(e result.Exclusion) bool { return e.Cause == cause })
	})
}

// neighbours finds, by node, the other Pods that may bear on where these went.
func neighbours(cluster *result.Cluster, pods []*result.Pod) map[string][]*result.Pod {
	all := len(cluster.Nodes) <= smallCluster || shortOf(pods, result.CauseResources) || shortOf(pods, result.CausePorts)
	own := map[*result.Pod]bool{}
	var terms []string
	for _, pod := range pods {
		own[pod] = true
		terms = append(append(terms, pod.Attracted...), pod.Repelled...)
	}
	var selectors []labels.Selector
	for _, term := range distinct(terms) {
		if selector, err := labels.Parse(term); err == nil {
			selectors = append(selectors, selector)
		}
	}
	byNode := map[string][]*result.Pod{}
	for _, pod := range podsOf(cluster) {
		selects := func(s labels.Selector) bool { return s.Matches(labels.Set(pod.Labels)) }
		if !own[pod] && pod.State != result.Finished && (all || slices.ContainsFunc(selectors, selects)) {
			byNode[pod.Node] = append(byNode[pod.Node], pod)
		}
	}
	return byNode
}
