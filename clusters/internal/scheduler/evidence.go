package scheduler

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
)

// keptScores bounds the score breakdowns of one decision, so that memory follows Pods and not
// Pods times nodes times plugins.
const keptScores = 32

// echo is the message of the line that Landfall itself adds to the log.
const echo = "Landfall has read this far"

// chatter opens the other lines that every run has.
var chatter = [][]byte{[]byte("About to try"), []byte("No PostFilter"), []byte("Calculated node's"), []byte("Extender scored")}

// evidence turns what the scheduler logs, and tells its extenders, into decisions.
type evidence struct {
	// underWay has the Pods that are being tried, and tried those that have been in this turn, by NAMESPACE/NAME.
	underWay, tried map[string]bool
	// parts are the scores of the Pod that is being tried. The scheduler scores one at a time.
	parts  []part
	echoes int
	// failures counts the attempts that ended in an error, and not for want of a node.
	failures int

	order int
	// cycles has the Pods that have passed the filters or preempted, and are not yet bound.
	cycles    map[types.UID]*cycle
	bound     map[types.UID]string
	decisions map[types.UID]clusters.Decision
	// lastEligible is shared by the next decision if equal, as it is for most replicas.
	lastEligible []string
}

// cycle is how one Pod is coming by its node.
type cycle struct {
	order int
	// eligible and best are sorted. The best have the top score, or the cheapest victims.
	eligible, best []string
	parts          []part
	preempted      bool
	// node is the one that it must be bound to, if that is known.
	node string
}

// part is one plugin's score of one node.
type part struct {
	node, plugin string
	score        int64
}

func newEvidence() *evidence {
	return &evidence{
		underWay: map[string]bool{}, tried: map[string]bool{},
		cycles: map[types.UID]*cycle{}, bound: map[types.UID]string{}, decisions: map[types.UID]clusters.Decision{},
	}
}

func intern(name []byte) string { return unique.Make(string(name)).Value() }

// take reads one record, and reports whether somebody may be waiting for it.
func (e *evidence) take(r record) (routine, awaited bool) {
	switch message := r.message; {
	case string(message) == "Plugin scored node for pod":
		e.parts = append(e.parts, part{intern(r.raw("node")), intern(r.raw("plugin")), r.number("score")})
	case string(message) == "Attempting to schedule pod":
		e.underWay[r.text("pod")], e.parts = true, nil
	case string(message) == echo:
		e.echoes++
		return true, true
	case string(message) == "Successfully bound pod to node",
		bytes.HasPrefix(message, []byte("Unable to schedule pod")), bytes.HasPrefix(message, []byte("Error scheduling pod")):
		if bytes.HasPrefix(message, []byte("Error")) {
			e.failures++
		}
		delete(e.underWay, r.text("pod"))
		e.tried[r.text("pod")] = true
		return true, true
	default:
		return slices.ContainsFunc(chatter, func(opening []byte) bool { return bytes.HasPrefix(message, opening) }), false
	}
	return true, false
}

// open starts a Pod's cycle with the nodes that it could have.
func (e *evidence) open(pod types.UID, eligible []string) *cycle {
	if !slices.Equal(eligible, e.lastEligible) {
		e.lastEligible = eligible
	}
	e.order++
	e.cycles[pod] = &cycle{order: e.order, eligible: e.lastEligible}
	return e.cycles[pod]
}

func (e *evidence) bind(pod types.UID, node string) {
	c := e.cycles[pod]
	delete(e.cycles, pod)
	e.bound[pod] = node
	if c != nil {
		e.decisions[pod] = clusters.Decision{
			Order: c.order, Preempted: c.preempted, Eligible: c.eligible, Tied: without(c.best, node), Scores: c.scores(node),
		}
	}
}

func without(nodes []string, node string) (others []string) {
	for _, other := range nodes {
		if other != node {
			others = append(others, other)
		}
	}
	return others
}

func totalsOf(parts []part) map[string]int64 {
	totals := map[string]int64{}
	for _, p := range parts {
		totals[p.node] += p.score
	}
	return totals
}

// scores has the best nodes, the chosen one first.
func (c *cycle) scores(chosen string) []clusters.Score {
	totals := totalsOf(c.parts)
	if len(totals) == 0 {
		return nil
	}
	ranked := append([]string{chosen}, without(slices.Sorted(maps.Keys(totals)), chosen)...)
	slices.SortStableFunc(ranked, func(x, y string) int { return cmp.Compare(totals[y], totals[x]) })
	scores := make([]clusters.Score, min(len(ranked), keptScores))
	plugins := make(map[string]map[string]int64, len(scores))
	for i := range scores {
		node := ranked[i]
		plugins[node] = map[string]int64{}
		scores[i] = clusters.Score{Node: node, Total: totals[node], Plugins: plugins[node]}
	}
	for _, p := range c.parts {
		if kept := plugins[p.node]; kept != nil {
			kept[p.plugin] = p.score
		}
	}
	return scores
}
