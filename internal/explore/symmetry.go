package explore

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

// Symmetry says which nodes, and which domains such as zones, some scenarios cannot tell apart.
// It is not safe for concurrent use.
type Symmetry struct {
	mentions *mentions
	traits   map[*corev1.Node]*traits
}

// NewSymmetry reads the steps of the scenarios.
func NewSymmetry(scenarios ...*scenario.Scenario) *Symmetry {
	return &Symmetry{mentions: mentionsOf(scenarios...), traits: map[*corev1.Node]*traits{}}
}

// Key is equal for two layouts only if one is the other with interchangeable nodes exchanged.
func (s *Symmetry) Key(layout clusters.Layout) uint64 {
	return s.graphOf(layout).key(clusters.Option{})
}

// Class is equal for nodes that differ in nothing of their own that the scenarios can see.
func (s *Symmetry) Class(node clusters.LayoutNode) uint64 { return s.traitsOf(node).class }

// traits is what matters of a node, whatever runs on it.
type traits struct {
	class uint64
	// domains has the labels that something reads, by key.
	domains []domain
}

// domain is the nodes that have one value of a label. Its kind is equal for interchangeable values.
type domain struct {
	label string
	kind  uint64
}

func hash(parts ...string) uint64 { return xxhash.Sum64String(strings.Join(parts, "\x00")) }

// mix scrambles a number, so that a sum of mixed numbers stands for their multiset.
func mix(x uint64) uint64 {
	return xxhash.Sum64(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), x))
}

func (s *Symmetry) traitsOf(node clusters.LayoutNode) *traits {
	if known := s.traits[node.Node]; known != nil {
		return known
	}
	t := &traits{class: mix(hash(node.Cluster, strconv.FormatBool(node.Spec.Unschedulable)) + s.mentions.of(corev1.LabelHostname, node.Name))}
	for _, taint := range node.Spec.Taints {
		t.class += hash("taint", taint.ToString())
	}
	for name, amount := range node.Status.Allocatable {
		t.class += hash(string(name), amount.String())
	}
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if !s.mentions.cares(key) {
			continue
		}
		d := domain{label: key + "=" + node.Labels[key], kind: mix(hash(key) + s.mentions.of(key, node.Labels[key]))}
		if key == corev1.LabelHostname {
			d.label += " in " + node.Cluster
		}
		t.class, t.domains = t.class+d.kind, append(t.domains, d)
	}
	s.traits[node.Node] = t
	return t
}

// graph is a layout as numbers. Nodes that are in the same domains make up a site.
type graph struct {
	// rest stands for the facts that are about no node.
	rest  uint64
	index map[[2]string]int
	nodes []vertex
	// sites has the domains of each site, and kinds the kind of each domain.
	sites [][]int
	kinds []uint64
	// facts is the layout's own.
	facts []clusters.Fact
}

type vertex struct {
	// content is its class and its facts.
	class, content uint64
	site           int
}

func (s *Symmetry) graphOf(layout clusters.Layout) *graph {
	g := &graph{index: make(map[[2]string]int, len(layout.Nodes)), facts: layout.Facts}
	sizes := map[string]int{}
	for _, node := range layout.Nodes {
		for _, d := range s.traitsOf(node).domains {
			sizes[d.label]++
		}
	}
	domains, sites := map[string]int{}, map[uint64]int{}
	for i, node := range layout.Nodes {
		t := s.traitsOf(node)
		var shared []int
		var site uint64
		for _, d := range t.domains {
			// A domain of one node is no more than a part of its class.
			if sizes[d.label] == 1 {
				continue
			}
			if _, known := domains[d.label]; !known {
				domains[d.label], g.kinds = len(g.kinds), append(g.kinds, d.kind)
			}
			shared, site = append(shared, domains[d.label]), site+hash(d.label)
		}
		if _, known := sites[site]; !known {
			sites[site], g.sites = len(g.sites), append(g.sites, shared)
		}
		g.index[[2]string{node.Cluster, node.Name}] = i
		g.nodes = append(g.nodes, vertex{class: t.class, content: t.class, site: sites[site]})
	}
	g.rest = g.apply(g.nodes, clusters.Option{Add: layout.Facts})
	return g
}

func (g *graph) nodeOf(fact clusters.Fact) (int, bool) {
	i, found := g.index[[2]string{fact.Cluster, fact.Node}]
	return i, found
}

// apply changes the nodes as the option does, and returns the change to the rest.
func (g *graph) apply(nodes []vertex, option clusters.Option) (rest uint64) {
	for i, fact := range slices.Concat(option.Add, option.Remove) {
		sign := uint64(1)
		if i >= len(option.Add) {
			sign = math.MaxUint64
		}
		if at, found := g.nodeOf(fact); found {
			nodes[at].content += sign * hash(fact.What)
		} else {
			rest += sign * hash(fact.Cluster, fact.Node, fact.What)
		}
	}
	return rest
}

// key writes out the layout after an option, in an order that depends on no node's name. Equal keys
// thus mean equal layouts. Where the order is ambiguous, equal layouts may get different keys,
// which costs a run and hides nothing.
func (g *graph) key(option clusters.Option) uint64 {
	nodes := slices.Clone(g.nodes)
	key := g.rest + g.apply(nodes, option)
	contents := make([]uint64, len(g.sites))
	for _, node := range nodes {
		contents[node.site] += mix(node.content)
	}
	colours := g.refine(contents)
	numbers, left := make([]uint64, len(g.kinds)), make([]int, len(g.sites))
	for site := range left {
		left[site] = site
	}
	// The next site is one that has most in common with those before it.
	rank := func(site int) [3]uint64 {
		ranked := [3]uint64{0, 0, colours[site]}
		for _, d := range g.sites[site] {
			if numbers[d] != 0 {
				ranked[0], ranked[1] = ranked[0]+1, ranked[1]+mix(numbers[d])
			}
		}
		return ranked
	}
	for numbered := uint64(0); len(left) > 0; {
		site := slices.MaxFunc(left, func(a, b int) int {
			x, y := rank(a), rank(b)
			return slices.Compare(x[:], y[:])
		})
		left = slices.DeleteFunc(left, func(other int) bool { return other == site })
		key = mix(key + contents[site])
		for _, d := range g.sites[site] {
			if numbers[d] == 0 {
				numbered++
				numbers[d] = numbered
			}
			key = mix(mix(key+g.kinds[d]) + numbers[d])
		}
	}
	return key
}

// refine colours each site by its content and by that of the sites that share its domains.
func (g *graph) refine(contents []uint64) []uint64 {
	colours := slices.Clone(contents)
	for range 3 {
		domains := slices.Clone(g.kinds)
		for site, shared := range g.sites {
			for _, d := range shared {
				domains[d] += mix(colours[site])
			}
		}
		for site, shared := range g.sites {
			for _, d := range shared {
				colours[site] += mix(domains[d])
			}
		}
	}
	return colours
}

// keys has the key after each option. Most options of a large cluster do the same to twin nodes.
func (g *graph) keys(options []clusters.Option) []uint64 {
	type twin struct {
		vertex
		change [2]clusters.Fact
	}
	keys, known := make([]uint64, len(options)), map[twin]uint64{}
	for i, option := range options {
		if len(option.Add) != 1 || len(option.Remove) != 1 {
			keys[i] = g.key(option)
			continue
		}
		at, onNode := g.nodeOf(option.Add[0])
		if !onNode || option.Remove[0].Node != "" {
			keys[i] = g.key(option)
			continue
		}
		same := twin{g.nodes[at], [2]clusters.Fact{{What: option.Add[0].What}, option.Remove[0]}}
		if known[same] == 0 {
			known[same] = g.key(option)
		}
		keys[i] = known[same]
	}
	return keys
}
