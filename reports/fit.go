package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// rank says how near a node came to getting a Pod: the lower, the nearer.
type rank int

const (
	chosen rank = iota
	tied
	outscored
	eligible
	ruledOut
	unknown
)

// nodeFit is how one node fared, in the scheduler's terms.
type nodeFit struct {
	rank rank
	// gap orders fits of one rank.
	gap  int64
	text string
}

func (s nodeFit) cell() cell {
	return cell{s.text, map[rank]tone{chosen: good, ruledOut: bad}[s.rank]}
}

// nodeFits is how each node fared for some Pods of one cluster.
type nodeFits struct {
	// placed is the nearest that each node came to getting any of the Pods that have a node.
	placed map[string]nodeFit
	// pending holds the causes that keep the other Pods off each node.
	pending map[string][]result.Cause
}

func fitsOf(nodes []result.Node, pods []*result.Pod) nodeFits {
	s := nodeFits{placed: map[string]nodeFit{}, pending: map[string][]result.Cause{}}
	for _, pod := range pods {
		causes := causesByNode(pod)
		if pod.Node == "" {
			for node, list := range causes {
				s.pending[node] = distinct(append(s.pending[node], list...))
			}
			continue
		}
		if pod.Placement == nil {
			continue
		}
		considered := feasibleNodes(pod)
		for i := range nodes {
			name := nodes[i].Name
			now, found := considered[name]
			if !found && pod.Placement.Route == result.Pinned {
				continue
			}
			best, seen := s.placed[name]
			if !found {
				if seen && best.rank <= ruledOut {
					continue
				}
				now = excluded(causes[name])
				if len(causes[name]) == 0 {
					now = nodeFit{rank: unknown, text: "not eligible, for a cause that was not gathered"}
					if pod.RuledOut != nil {
						now.text = "absent or ruled out then, and open now"
					}
				}
			}
			if !seen || cmp.Or(cmp.Compare(now.rank, best.rank), cmp.Compare(now.gap, best.gap)) < 0 {
				s.placed[name] = now
			}
		}
	}
	return s
}

func (s nodeFits) forPlaced(node string) nodeFit {
	if found, ok := s.placed[node]; ok {
		return found
	}
	return nodeFit{rank: unknown}
}

func (s nodeFits) forPending(node string) nodeFit {
	if len(s.pending[node]) == 0 {
		return nodeFit{rank: unknown}
	}
	return excluded(s.pending[node])
}

func causesByNode(pod *result.Pod) map[string][]result.Cause {
	causes := map[string][]result.Cause{}
	for _, exclusion := range pod.RuledOut {
		for _, node := range exclusion.Nodes {
			causes[node] = append(causes[node], exclusion.Cause)
		}
	}
	if pod.Node == "" && workload.OfDaemonSet(pod) {
		// Its controller ties it to one node, so the others have no bearing on it.
		maps.DeleteFunc(causes, func(_ string, list []result.Cause) bool { return slices.Contains(list, result.CauseNodeAffinity) })
	}
	return causes
}

func causeNames(causes []result.Cause) string {
	return strings.Join(each(causes, func(c result.Cause) string { return string(c) }), ", ")
}

func excluded(causes []result.Cause) nodeFit {
	return nodeFit{rank: ruledOut, gap: int64(len(causes)), text: "ruled out: " + causeNames(causes)}
}

// feasibleNodes gives the fit of each node that passed the filters for a placed Pod.
func feasibleNodes(pod *result.Pod) map[string]nodeFit {
	const unscored = 1 << 62
	p := pod.Placement
	rest := nodeFit{rank: eligible, text: "eligible"}
	winner := nodeFit{rank: chosen, gap: 1, text: "chosen"}
	switch {
	case p.Route == result.Pinned:
		winner.text = "named by the Pod, not scheduled"
	case p.Route == result.Preempted:
		winner.text, rest.text = "chosen by preemption", "open to preemption, but a worse choice"
	case len(p.Eligible) == 1:
		winner.text = "chosen: the only eligible node"
	case len(p.Scores) > 0:
		rest = nodeFit{rank: outscored, gap: unscored, text: "outscored"}
	}
	if len(p.Tied) > 0 {
		winner = nodeFit{rank: chosen, text: winner.text + " in a tie"}
	}
	all := make(map[string]nodeFit, len(p.Eligible))
	for _, node := range p.Eligible {
		all[node] = rest
	}
	for _, score := range p.Scores {
		if gap := p.Scores[0].Total - score.Total; gap > 0 {
			plugins := wrapped(" (", lostOn(topScore(pod), score), ")")
			all[score.Node] = nodeFit{rank: outscored, gap: gap, text: fmt.Sprintf("outscored by %d%s", gap, plugins)}
		}
	}
	for _, node := range p.Tied {
		all[node] = nodeFit{rank: tied, text: "tied: could as well have been chosen"}
	}
	all[pod.Node] = winner
	return all
}

// topScore is the score of the Pod's own node, or else of one that tied with it.
func topScore(pod *result.Pod) result.NodeScore {
	scores := pod.Placement.Scores
	return scores[max(0, slices.IndexFunc(scores, func(s result.NodeScore) bool { return s.Node == pod.Node }))]
}

// lostOn names the plugins that made the gap, the widest first, with what the loser won back.
func lostOn(winner, loser result.NodeScore) string {
	lead := map[string]int64{}
	maps.Copy(lead, winner.Plugins)
	for plugin, score := range loser.Plugins {
		lead[plugin] -= score
	}
	maps.DeleteFunc(lead, func(_ string, points int64) bool { return points == 0 })
	plugins := slices.SortedFunc(maps.Keys(lead), func(a, b string) int {
		return cmp.Or(cmp.Compare(lead[b], lead[a]), cmp.Compare(a, b))
	})
	if len(plugins) == 1 {
		return plugins[0]
	}
	return strings.Join(each(plugins, func(plugin string) string { return fmt.Sprintf("%s %+d", plugin, -lead[plugin]) }), ", ")
}
