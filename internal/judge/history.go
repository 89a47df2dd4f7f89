package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// never is the position of something that does not happen.
const never = math.MaxInt

// history is the scheduler's decisions about some Pods, in order.
type history struct {
	*scope
	decisions []*decision
	families  []*family
	// unrecorded names a Pod that bears on these and has no evidence.
	unrecorded string
	selectors  map[string]labels.Selector
	outsiders  map[candidateKey][]pod
}

// decision is one Pod's placement.
type decision struct {
	pod
	position int
	family   *family
	// next is the family's next decision.
	next *decision
	// tied has the nodes that tied with its own, and open those whose tie decided more than the
	// order in which the family took its nodes.
	tied, open []int32
}

// family is Pods that the scheduler treats alike: a workload's, or bare Pods with the same rules.
type family struct {
	decisions []*decision
	// followers are the other families whose Pods this one's draw or push away.
	followers []*family
}

// familyKey tells families apart.
type familyKey struct {
	cluster string
	id      result.ObjectID
	rules   string
}

func (p pod) familyKey() familyKey {
	switch {
	case len(p.Owners) > 0:
		return familyKey{cluster: p.cluster, id: workload.Of(p.Pod)}
	case len(p.Attracted)+len(p.Repelled) > 0:
		return familyKey{cluster: p.cluster, rules: fmt.Sprint(p.Namespace, p.role, p.Attracted, p.Repelled, p.NodeLabelKeys)}
	}
	return familyKey{cluster: p.cluster, id: workload.PodID(p.Pod)}
}

// newHistory takes running Pods that all have a Placement.
func newHistory(s *scope, pods []pod) *history {
	pods = slices.Clone(pods)
	slices.SortStableFunc(pods, func(a, b pod) int {
		return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.Placement.Order, b.Placement.Order))
	})
	h := &history{scope: s, selectors: map[string]labels.Selector{}}
	families := map[familyKey]*family{}
	emptied := s.emptied()
	for i, p := range pods {
		key := p.familyKey()
		if families[key] == nil {
			families[key] = &family{}
			h.families = append(h.families, families[key])
		}
		d := &decision{pod: p, position: i, family: families[key], tied: make([]int32, 0, len(p.Placement.Tied))}
		index, gone := s.index[p.cluster], emptied[key]
		for _, name := range p.Placement.Tied {
			// Had the Pod gone to a node that was then removed or emptied, it would not be there now.
			if t, present := index[name]; present && (len(p.Owners) == 0 || !gone[name]) {
				d.tied = append(d.tied, int32(t))
			}
		}
		if n := len(d.family.decisions); n > 0 {
			d.family.decisions[n-1].next = d
		}
		d.family.decisions, h.decisions = append(d.family.decisions, d), append(h.decisions, d)
	}
	h.findOpenTies()
	h.findFollowers()
	return h
}

// emptied has, for each family, the nodes from which a NoExecute taint has just evicted it.
func (s *scope) emptied() map[familyKey]map[string]bool {
	emptied := map[familyKey]map[string]bool{}
	for _, cluster := range s.clusters {
		for i := range cluster.Evicted {
			p := pod{Pod: &cluster.Evicted[i], cluster: cluster.Name}
			at, present := s.index[cluster.Name][p.Node]
			if present && slices.ContainsFunc(s.nodes[at].Taints, func(taint string) bool { return strings.HasSuffix(taint, ":NoExecute") }) {
				key := p.familyKey()
				if emptied[key] == nil {
					emptied[key] = map[string]bool{}
				}
				emptied[key][p.Node] = true
			}
		}
	}
	return emptied
}

// findOpenTies drops each tie between c and t that the family made good, by taking t before c had
// the top score again.
func (h *history) findOpenTies() {
	taken, top := newTimeline(len(h.nodes)), newTimeline(len(h.nodes))
	for _, f := range h.families {
		for _, d := range slices.Backward(f.decisions) {
			back := top.next(f, d.at)
			for _, t := range d.tied {
				if taken.next(f, int(t)) >= back {
					d.open = append(d.open, t)
				}
				top.mark(d, int(t))
			}
			taken.mark(d, d.at)
			top.mark(d, d.at)
		}
	}
}

// timeline remembers, on a walk back through one family after another, when something next happens
// to each node or cell.
type timeline []*decision

func newTimeline(size int) timeline { return make(timeline, size) }

func (t timeline) mark(d *decision, at int) { t[at] = d }

func (t timeline) next(f *family, at int) int {
	if d := t[at]; d != nil && d.family == f {
		return d.position
	}
	return never
}

// selects reports whether a selector of a Pod's rules takes in another Pod.
func (h *history) selects(selector string, p *result.Pod) bool {
	parsed, ok := h.selectors[selector]
	if !ok {
		var err error
		if parsed, err = labels.Parse(selector); err != nil {
			parsed = labels.Nothing()
		}
		h.selectors[selector] = parsed
	}
	return parsed.Matches(labels.Set(p.Labels))
}

func (f *family) latest() *decision { return f.decisions[len(f.decisions)-1] }

func (h *history) findFollowers() {
	selected := map[string][]*family{}
	families := func(selector string) []*family {
		if _, ok := selected[selector]; !ok {
			selected[selector] = slices.DeleteFunc(slices.Clone(h.families), func(f *family) bool { return !h.selects(selector, f.latest().Pod) })
		}
		return selected[selector]
	}
	linked := map[[2]*family]bool{}
	link := func(leader, follower *family) {
		if pair := [2]*family{leader, follower}; leader != follower && leader.latest().cluster == follower.latest().cluster && !linked[pair] {
			linked[pair] = true
			leader.followers = append(leader.followers, follower)
		}
	}
	for _, f := range h.families {
		for _, selector := range f.latest().Attracted {
			for _, g := range families(selector) {
				link(g, f)
			}
		}
		// Anti-affinity binds the Pods that it selects as well.
		for _, selector := range f.latest().Repelled {
			for _, g := range families(selector) {
				link(g, f)
				link(f, g)
			}
		}
	}
}

// alike reports whether two nodes agree on some labels.
func (s *scope) alike(a, b int, keys []string) bool {
	for _, key := range keys {
		valueA, hasA := s.nodes[a].Labels[key]
		if valueB, hasB := s.nodes[b].Labels[key]; valueA != valueB || hasA != hasB {
			return false
		}
	}
	return true
}

func (h *history) tieText(d *decision, t int) string {
	how := "had the same top score"
	if d.Placement.Route == result.Preempted {
		how = "was as good a place to preempt"
	}
	return fmt.Sprintf("%s went to %s, but %s %s", d.Name, h.nodes[d.at].label, h.nodes[t].label, how)
}

// tiedWith finds any tie with a node on the wrong side.
func (h *history) tiedWith(isWrong func(node int) bool) string {
	for _, d := range h.decisions {
		for _, t := range d.tied {
			if isWrong(int(t)) {
				return h.tieText(d, int(t)) + "; add a rule that tells the two apart"
			}
		}
	}
	return ""
}
