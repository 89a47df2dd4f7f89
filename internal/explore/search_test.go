package explore

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// scatter puts each of some Pods on any node that has room, and returns how many each has.
func scatter(w *walk, nodes []clusters.LayoutNode, pods, room int) (counts []int, facts []clusters.Fact) {
	counts = make([]int, len(nodes))
	for range pods {
		choice := clusters.Choice{Layout: clusters.Layout{Nodes: nodes, Facts: facts}, Describe: strconv.Itoa}
		var open []int
		for i, node := range nodes {
			if counts[i] < room {
				fact := clusters.Fact{Node: node.Name, Workload: "web", What: "web"}
				open, choice.Options = append(open, i), append(choice.Options, clusters.Option{Name: node.Name, Add: []clusters.Fact{fact}})
			}
		}
		chosen := w.Choose(choice)
		counts[open[chosen]]++
		facts = append(slices.Clone(facts), choice.Options[chosen].Add...)
	}
	w.end()
	return counts, facts
}

func numbered(count int, label string) (nodes []clusters.LayoutNode) {
	for i := range count {
		nodes = append(nodes, node(fmt.Sprint("n", i), fmt.Sprint(label, "=", i)))
	}
	return nodes
}

const bySize = "[{expect: [{pods: pod/p, nodes: 'size>0'}]}]"

func TestTheSearchReachesEveryLayout(t *testing.T) {
	for _, c := range []struct {
		label             string
		nodes, pods, room int
		layouts, mostRuns int
	}{
		{"size", 4, 3, 3, 20, 20},  // the multisets of 3 among 4
		{"size", 6, 6, 1, 1, 20},   // every subset is a state, and one run covers a chain of them
		{"unread", 50, 4, 4, 5, 5}, // the partitions of 4
		{"unread", 50, 50, 1, 1, 1},
	} {
		g, nodes := NewWithT(t), numbered(c.nodes, c.label)
		s, layouts := newSearch(symmetryOf(t, bySize)), map[uint64]bool{}
		for w := s.next(); w != nil; w = s.next() {
			_, facts := scatter(w, nodes, c.pods, c.room)
			layouts[s.symmetry.Key(clusters.Layout{Nodes: nodes, Facts: facts})] = true
		}
		g.Expect(layouts).To(HaveLen(c.layouts), "%+v", c)
		g.Expect(s.outcomes().Complete).To(BeTrue())
		g.Expect(s.runs).To(BeNumerically("<=", 2*c.mostRuns-1), "%+v", c)
	}
}

// Chance would put all five Pods on the one node once in ten billion runs.
func TestTheSearchAimsAtWhatIsSingledOut(t *testing.T) {
	g, nodes := NewWithT(t), append(numbered(99, "unread"), node("two"))
	s := newSearch(symmetryOf(t, "[{drain: node/two}]"))
	scatter(s.next(), nodes, 5, 5)
	counts, _ := scatter(s.next(), nodes, 5, 5)
	g.Expect(counts[99]).To(Equal(5))
	g.Expect(s.outcomes()).To(Equal(result.Outcomes{Count: 2}))
}

func TestARunThatLosesItsWayProvesNothing(t *testing.T) {
	s := newSearch(symmetryOf(t, bySize))
	scatter(s.next(), numbered(2, "size"), 1, 1)
	scatter(s.next(), numbered(2, "size")[:1], 1, 1)
	NewWithT(t).Expect(s.outcomes()).To(Equal(result.Outcomes{Count: 2}))
}
