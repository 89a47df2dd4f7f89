package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// compareChecks reports an expectation that fails on one side alone, if no other change accounts
// for it.
func (c *comparison) compareChecks(steps pair[*possibleStep]) {
	for side, step := range steps {
		for _, check := range step.failures {
			if !steps[1-side].fails(check) && !c.accountsFor(check) {
				values := pair[string]{"holds", "holds"}
				values[side] = "fails"
				c.addVerdict(check, breakingIf(side == to), values, failure(check))
			}
		}
	}
}

func (c *comparison) addVerdict(check result.Check, severity result.Severity, values pair[string], why string) {
	c.add(topic{subject{id: check.Focus.Object}, result.AspectVerdict}, severity, values, why)
	c.changes[len(c.changes)-1].Source = check.Source
}

func (c *comparison) accountsFor(check result.Check) bool {
	return slices.ContainsFunc(c.changes, func(change result.Change) bool {
		if change.Aspect == result.AspectWarnings && check.Mismatches[0].Field != "warning" {
			return false
		}
		return change.Aspect != result.AspectVerdict && (change.Object == check.Focus.Object || check.Focus.Object == result.ObjectID{})
	})
}

func failure(check result.Check) string {
	m := check.Mismatches[0]
	if m.Field == result.InputField {
		return m.Actual
	}
	return fmt.Sprintf("%s: %s: expected %s, got %s", check.Subject, m.Field, m.Expected, m.Actual)
}

// firstFailure counts steps from 1, and gives 0 if nothing failed.
func (p *Possible) firstFailure() (step int, check result.Check) {
	for i, s := range p.steps {
		if len(s.failures) > 0 {
			return i + 1, s.failures[0]
		}
	}
	return 0, check
}

// failsOnBoth tells a scenario that was failing already from one with a mistake in it.
func (c *comparison) failsOnBoth() {
	was, before := c.sides[from].Possible.firstFailure()
	now, after := c.sides[to].Possible.firstFailure()
	if was == 0 || now == 0 {
		return
	}
	aside := &result.SetAside{
		Scenario: c.sides[to].Name, Source: cmp.Or(after.Source, c.sides[to].Source), Status: result.Failed, Reason: failure(after),
	}
	if before.Mismatches[0].Field == result.InputField && after.Mismatches[0].Field == result.InputField {
		aside.Status, c.notCompared = result.BadInput, aside
		return
	}
	c.alreadyFailing = aside
}
