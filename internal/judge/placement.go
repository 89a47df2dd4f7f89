package judge

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// placementFields names the fields of an expectation that are about where Pods run.
func placementFields(e *scenario.ExpectPods) []string {
	written := map[string]bool{
		"nodes": e.Nodes != nil, "notNodes": e.NotNodes != nil, "perNode": e.PerNode != nil, "where": len(e.Where) > 0,
		"spread": e.Spread != nil, "with": e.With != nil, "apartFrom": e.ApartFrom != nil,
	}
	return slices.DeleteFunc(sortedKeys(written), func(field string) bool { return !written[field] })
}

func (p *podsJudgement) placement() error {
	e := p.e
	if len(p.running) == 0 {
		for _, field := range placementFields(e) {
			p.fail(field, "a running Pod, to judge where it is", "none is running", podMessages(p.pending))
		}
		return nil
	}
	if e.Nodes != nil {
		p.side("nodes", *e.Nodes, true)
	}
	if e.NotNodes != nil {
		p.side("notNodes", *e.NotNodes, false)
	}
	if e.PerNode != nil {
		p.perNode()
	}
	for _, where := range e.Where {
		p.where(where)
	}
	if e.Spread != nil {
		p.spread()
	}
	return cmp.Or(p.relation("with", e.With, true), p.relation("apartFrom", e.ApartFrom, false))
}

// bySet divides the nodes into those of a set and the rest, with a claim on the count within it.
func (p *podsJudgement) bySet(set scenario.NodeSet, count scenario.Count) *division {
	inside := p.scope.inside(set)
	d := newDivision(claim{cellHolds: func(cell int, n tally) bool { return cell == outside || within(count, n[own]) }}, "other nodes")
	name := nodeSetText(set)
	d.cell(name)
	return d.fill(p.scope, p.running, func(i int, _ node) (string, bool) { return name, inside[i] })
}

func (p *podsJudgement) byLabel(c claim, by string, pods []pod) *division {
	return newDivision(c, noLabel(by)).fill(p.scope, pods, func(_ int, n node) (string, bool) {
		value, ok := n.Labels[by]
		if by == corev1.LabelHostname {
			value = p.scope.qualify(n.cluster, value)
		}
		return value, ok
	})
}

func (p *podsJudgement) side(field string, set scenario.NodeSet, inside bool) {
	expected, count := "no Pod on "+nodeSetText(set), 0
	if inside {
		expected, count = "every Pod on "+nodeSetText(set), len(p.running)
	}
	d := p.bySet(set, exactly(count))
	isWrong := func(node int) bool { return (d.cellOf[node] != outside) != inside }
	if !d.holds() {
		wrong := slices.DeleteFunc(slices.Clone(p.running), func(pod pod) bool { return !isWrong(pod.at) })
		p.fail(field, expected, p.scope.placed(wrong), p.scope.whyThere(wrong[0], isWrong))
	}
}

// whyThere says why a Pod is on its node rather than on one that is not wrong.
func (s *scope) whyThere(p pod, isWrong func(node int) bool) string {
	if p.Placement == nil {
		return ""
	}
	isRight := func(name string) bool {
		at, ok := s.index[p.cluster][name]
		return ok && !isWrong(at)
	}
	if p.Placement.Route == result.Pinned {
		return p.Name + " names its node in spec.nodeName"
	}
	if at := slices.IndexFunc(p.Placement.Tied, isRight); at >= 0 {
		return fmt.Sprintf("%s tied with %s for the top score, so no rule keeps %s off it", p.Node, p.Placement.Tied[at], p.Name)
	}
	if at := slices.IndexFunc(p.Placement.Eligible, isRight); at >= 0 {
		if scores := p.Placement.Scores; len(scores) > 0 {
			if rival := slices.IndexFunc(scores, func(s result.NodeScore) bool { return isRight(s.Node) }); rival >= 0 {
				return fmt.Sprintf("for %s, %s scored %d and %s only %d", p.Name, p.Node, scores[0].Total, scores[rival].Node, scores[rival].Total)
			}
		}
		return fmt.Sprintf("for %s, %s was eligible too, but the scheduler preferred %s", p.Name, p.Placement.Eligible[at], p.Node)
	}
	reasons := []string{"no node on the expected side passed the filters for " + p.Name}
	for _, exclusion := range p.RuledOut {
		nodes := slices.DeleteFunc(slices.Clone(exclusion.Nodes), func(name string) bool { return !isRight(name) })
		reasons = append(reasons, labelled(string(exclusion.Cause)+" rules out", nodes))
	}
	return sentences(reasons...)
}

func (p *podsJudgement) perNode() {
	var wants []scenario.Count
	d := newDivision(claim{cellHolds: func(cell int, n tally) bool { return within(wants[cell], n[own]) }}, "")
	for _, name := range sortedKeys(p.e.PerNode) {
		d.cell(name)
	}
	d.fill(p.scope, p.running, func(_ int, n node) (string, bool) { return n.Name, true })
	for _, name := range d.names {
		want, named := p.e.PerNode[name]
		if !named {
			want = exactly(0)
		}
		wants = append(wants, want)
	}
	expected := countsText(p.e.PerNode)
	if !d.holds() {
		var wrong []string
		for cell, n := range d.counts {
			if !d.cellHolds(cell, n) {
				wrong = append(wrong, fmt.Sprintf("%s has %d, not %s", d.names[cell], n[own], countText(wants[cell])))
			}
		}
		p.fail("perNode", expected, d.summary(), sentences(wrong...))
	}
}

func (p *podsJudgement) where(where scenario.Where) {
	d := p.bySet(where.Nodes, where.Count)
	expected := countText(where.Count) + " on " + nodeSetText(where.Nodes)
	if !d.holds() {
		n := len(p.running) - d.counts[outside][own]
		tooFew := where.Count.Min != nil && n < *where.Count.Min
		isWrong := func(node int) bool { return (d.cellOf[node] == outside) == tooFew }
		why := "only " + podCount(n) + " running in all"
		if at := slices.IndexFunc(p.running, func(pod pod) bool { return isWrong(pod.at) }); at >= 0 {
			why = p.scope.whyThere(p.running[at], isWrong)
		}
		p.fail("where", expected, fmt.Sprintf("%d of %s", n, podCount(len(p.running))), why)
	}
}

func (p *podsJudgement) spread() {
	spread := p.e.Spread
	d := p.byLabel(spreadClaim(spread), spread.By, p.running)
	if !d.holds() {
		var empty []string
		for _, cell := range d.ranked {
			if d.counts[cell][own] == 0 {
				empty = append(empty, d.names[cell])
			}
		}
		p.fail("spread", spreadText(spread), d.spreadSummary(),
			sentences(p.unlabelled(d, spread.By, p.running), labelled("empty domains", empty)))
	}
}

func (p *podsJudgement) unlabelled(d *division, by string, pods []pod) string {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod pod) bool { return d.cellOf[pod.at] != outside })
	if len(pods) == 0 {
		return ""
	}
	return "in no domain, as the node lacks the label " + by + ": " + p.scope.placed(pods)
}
