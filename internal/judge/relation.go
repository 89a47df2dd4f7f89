package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// relation judges with or apartFrom.
func (p *podsJudgement) relation(field string, relation *scenario.Relation, together bool) error {
	if relation == nil {
		return nil
	}
	sel, err := p.selectPods(p.scope, field, relation.Pods)
	if err != nil {
		return err
	}
	name := podSetText(relation.Pods)
	expected := "no Pod shares its " + relation.By + " with " + name
	if together {
		expected = "every Pod shares its " + relation.By + " with " + name
	}
	mine := map[*result.Pod]bool{}
	for _, pod := range p.running {
		mine[pod.Pod] = true
	}
	others := sel.inState(result.Running)
	switch {
	case sel.absence != "":
		p.fail(field, expected, sel.absence, sel.hint)
		return nil
	case len(others) == 0:
		p.fail(field, expected, name+" has no running Pod", podMessages(sel.pods))
		return nil
	case slices.ContainsFunc(others, func(pod pod) bool { return mine[pod.Pod] }):
		p.fail(field, expected, "the two sets have Pods in common", "use spread to compare Pods of one set")
		return nil
	}
	for i := range others {
		others[i].role = other
	}
	p.focusOn(others)
	both := slices.Concat(p.running, others)
	d := p.byLabel(claim{cellHolds: func(cell int, n tally) bool {
		if cell == outside {
			return n == tally{}
		}
		return n[own] == 0 || (n[other] > 0) == together
	}}, relation.By, both)
	if !d.holds() {
		wrong := slices.DeleteFunc(slices.Clone(both), func(pod pod) bool {
			cell := d.cellOf[pod.at]
			return d.cellHolds(cell, d.counts[cell]) || pod.role == other && cell != outside
		})
		p.fail(field, expected, p.scope.placed(wrong), sentences(p.unlabelled(d, relation.By, both), name+" has "+p.scope.placed(others)))
	}
	return nil
}
