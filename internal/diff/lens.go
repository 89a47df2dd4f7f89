package diff

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// resident is a Pod on a node, told apart from others only by its role.
type resident struct{ node, role string }

// coloring gives two nodes one color if they are alike, hold alike Pods and lie in alike domains.
// Two clusters with the same colors differ at most by a swap of nodes or of domains, which is all
// that a tie-break between equals amounts to.
type coloring map[string]uint64

var seed = maphash.MakeSeed()

// color takes what matters of a node from describe, and domains from the labels in keys.
func (v *view) color(describe func(*result.Node) string, keys []string, residents []resident) coloring {
	content := map[string]uint64{}
	for _, r := range residents {
		content[r.node] += maphash.String(seed, r.role)
	}
	plain := coloring{}
	for _, name := range v.nodeNames() {
		description := "gone"
		if node := v.nodes[name]; node != nil {
			description = describe(node)
		}
		plain[name] = maphash.Comparable(seed, [2]uint64{maphash.String(seed, description), content[name]})
	}
	colors := maps.Clone(plain)
	for _, key := range keys {
		domains := map[string]uint64{}
		for name, node := range v.nodes {
			if value, has := node.Labels[key]; has {
				domains[value] += plain[name]
			}
		}
		for name, node := range v.nodes {
			if value, has := node.Labels[key]; has {
				colors[name] = maphash.Comparable(seed, [3]uint64{colors[name], maphash.String(seed, key), domains[value]})
			}
		}
	}
	return colors
}

func (c coloring) of(nodes []string) []uint64 {
	colors := make([]uint64, len(nodes))
	for i, node := range nodes {
		colors[i] = c[node]
	}
	slices.Sort(colors)
	return colors
}

func symmetric(colors pair[coloring]) bool {
	return equal(both(colors, func(c coloring) []uint64 { return slices.Sorted(maps.Values(c)) }))
}

// alike reports whether each side's nodes have the same colors.
func alike(colors pair[coloring], nodes pair[[]string]) bool {
	return slices.Equal(colors[from].of(nodes[from]), colors[to].of(nodes[to]))
}

// residents lists the Pods that hold a place on a node.
func residents(pods []*result.Pod, role func(*result.Pod) string) []resident {
	var list []resident
	for _, pod := range pods {
		if pod.Node != "" && pod.State != result.Finished {
			list = append(list, resident{pod.Node, role(pod)})
		}
	}
	return list
}

func as(role string) func(*result.Pod) string { return func(*result.Pod) string { return role } }

// met lists every Pod that was in place when the workload had its turn in an orderly step.
func (v *view) met(id result.ObjectID) []resident {
	var list []resident
	for other, f := range v.workloads {
		if v.turn(other) >= v.turn(id) {
			f = v.before.workload(other)
		}
		list = append(list, residents(f.Pods, as(other.String()))...)
	}
	return list
}

func sameResidents(p pair[[]resident]) bool {
	count := func(list []resident) map[resident]int {
		counts := map[resident]int{}
		for _, r := range list {
			counts[r]++
		}
		return counts
	}
	return maps.Equal(count(p[from]), count(p[to]))
}
