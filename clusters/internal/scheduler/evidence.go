package scheduler

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
)

// keptScores bounds the score breakdowns of one decision, so that memory follows Pods and not
// Pods times nodes times plugins.
const keptScores = 32

// chatter opens the other lines that every run has.
var chatter = [][]byte{[]byte("About to try"), []byte("No PostFilter"), []byte("Add event"), []byte("Delete event")}

// evidence turns the scheduler's log into decisions.
type evidence struct {
	order int
	// attempts are those under way, and verdicts the latest refusals, by NAMESPACE/NAME.
	attempts    map[string]*attempt
	verdicts    map[string]string
	preemptions map[types.UID]preemption
	decisions   map[types.UID]clusters.Decision
	// lastEligible is shared by the next decision if equal, as it is for most replicas.
	lastEligible []string
}

type attempt struct {
	order  int
	uid    types.UID
	parts  []part
	totals map[string]int64
}

// part is one plugin's score of one node.
type part struct {
	node, plugin string
	score        int64
}

// preemption has, for each node where the Pod could displace others, what that would cost.
type preemption struct {
	order int
	costs map[string]string
}

func newEvidence() *evidence {
	return &evidence{
		attempts: map[string]*attempt{}, verdicts: map[string]string{},
		preemptions: map[types.UID]preemption{}, decisions: map[types.UID]clusters.Decision{},
	}
}

func intern(name []byte) string { return unique.Make(string(name)).Value() }

// open finds the attempt under way. The binding can overtake the log, so either may start one.
func (e *evidence) open(pod []byte) *attempt {
	a := e.attempts[string(pod)]
	if a == nil {
		a = &attempt{totals: map[string]int64{}}
		e.attempts[string(pod)] = a
	}
	return a
}

func (e *evidence) binding(pod string, uid types.UID) { e.open([]byte(pod)).uid = uid }

// take reads one record. It returns the Pod whose attempt the record ends, if any.
func (e *evidence) take(r record) (routine bool, ended string) {
	switch message := r.message; {
	case string(message) == "Plugin scored node for pod":
		a := e.open(r.raw("pod"))
		a.parts = append(a.parts, part{intern(r.raw("node")), intern(r.raw("plugin")), r.number("score")})
	case string(message) == "Calculated node's final score for pod":
		e.open(r.raw("pod")).totals[intern(r.raw("node"))] = r.number("score")
	case string(message) == "Attempting to schedule pod":
		e.order++
		a := e.open(r.raw("pod"))
		a.order, a.parts = e.order, nil
		clear(a.totals)
	case string(message) == "Successfully bound pod to node":
		ended = r.text("pod")
		e.bound(e.open(r.raw("pod")), r.text("node"), int(r.number("feasibleNodes")))
		delete(e.verdicts, ended)
	case bytes.HasPrefix(message, []byte("Unable to schedule pod")), bytes.HasPrefix(message, []byte("Error scheduling pod")):
		ended = r.text("pod")
		if !strings.Contains(ended, "/"+probePrefix) {
			e.verdicts[ended] = ""
			if bytes.Contains(message, []byte("no fit")) {
				e.verdicts[ended] = r.text("err")
			}
		}
	default:
		return slices.ContainsFunc(chatter, func(opening []byte) bool { return bytes.HasPrefix(message, opening) }), ""
	}
	// A retry's binding may have overtaken the line that ends the try before it.
	if a := e.attempts[ended]; a != nil && a.uid != "" && bytes.HasPrefix(r.message, []byte("Unable")) {
		return true, ended
	}
	delete(e.attempts, ended)
	return true, ended
}

func (e *evidence) bound(a *attempt, node string, feasible int) {
	decision := clusters.Decision{Order: a.order, Eligible: []string{node}}
	displaced := e.preemptions[a.uid]
	delete(e.preemptions, a.uid)
	switch cost, preempted := displaced.costs[node]; {
	case feasible == 1 && preempted:
		// The scheduler goes straight to the nominated node, so the choice was made when it preempted.
		decision.Order, decision.Preempted = displaced.order, true
		decision.Eligible = slices.Sorted(maps.Keys(displaced.costs))
		decision.Tied = others(decision.Eligible, node, func(other string) bool { return displaced.costs[other] == cost })
	case feasible == len(a.totals) && feasible > 1:
		decision.Eligible = slices.Sorted(maps.Keys(a.totals))
		decision.Tied = others(decision.Eligible, node, func(other string) bool { return a.totals[other] == a.totals[node] })
		decision.Scores = a.best(decision.Eligible, node)
	case feasible != 1:
		return
	}
	if slices.Equal(decision.Eligible, e.lastEligible) {
		decision.Eligible = e.lastEligible
	}
	e.lastEligible = decision.Eligible
	e.decisions[a.uid] = decision
}

func others(nodes []string, chosen string, same func(string) bool) []string {
	var found []string
	for _, node := range nodes {
		if node != chosen && same(node) {
			found = append(found, node)
		}
	}
	return found
}

func (a *attempt) best(eligible []string, chosen string) []clusters.Score {
	ranked := append([]string{chosen}, others(eligible, chosen, func(string) bool { return true })...)
	slices.SortStableFunc(ranked, func(x, y string) int { return cmp.Compare(a.totals[y], a.totals[x]) })
	scores := make([]clusters.Score, min(len(ranked), keptScores))
	plugins := make(map[string]map[string]int64, len(scores))
	for i := range scores {
		node := ranked[i]
		plugins[node] = map[string]int64{}
		scores[i] = clusters.Score{Node: node, Total: a.totals[node], Plugins: plugins[node]}
	}
	for _, p := range a.parts {
		if kept := plugins[p.node]; kept != nil {
			kept[p.plugin] = p.score
		}
	}
	return scores
}
