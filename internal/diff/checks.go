package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// compareChecks reports an expectation that fails on one side alone, if no other change accounts
// for it.
func (c *comparison) compareChecks(steps pair[*result.Step]) {
	// Once both sides fail, which claims about placement fail may be up to a tie-break.
	onlyObjects := c.sides[from].Status == c.sides[to].Status
	for side, step := range steps {
		for _, check := range step.Checks {
			failsToo := func(other result.Check) bool { return other.Failed() && other.Source == check.Source }
			if !check.Failed() || onlyObjects && !strings.HasPrefix(check.Subject, "object:") || slices.ContainsFunc(steps[1-side].Checks, failsToo) {
				continue
			}
			if id := c.names[side].of(check.Focus.Object); !c.accountsFor(id, check) {
				values := pair[string]{"holds", "holds"}
				values[side] = "fails"
				c.add(topic{subject{id: id}, result.AspectVerdict}, breakingIf(side == to), values, failure(check))
				c.changes[len(c.changes)-1].Source = check.Source
			}
		}
	}
}

func (c *comparison) accountsFor(id result.ObjectID, check result.Check) bool {
	return slices.ContainsFunc(c.changes, func(change result.Change) bool {
		if change.Aspect == result.AspectWarnings && check.Mismatches[0].Field != "warning" {
			return false
		}
		return change.Aspect != result.AspectVerdict && (change.Object == id || id == result.ObjectID{})
	})
}

func failure(check result.Check) string {
	m := check.Mismatches[0]
	if m.Field == result.InputField {
		return m.Actual
	}
	return fmt.Sprintf("%s: %s: expected %s, got %s", check.Subject, m.Field, m.Expected, m.Actual)
}

// failsOnBoth tells a scenario that was failing already from one with a mistake in it.
func (c *comparison) failsOnBoth() {
	first := both(c.sides, func(s *result.Scenario) *result.Check {
		for _, step := range s.Steps {
			if i := slices.IndexFunc(step.Checks, result.Check.Failed); i >= 0 {
				return &step.Checks[i]
			}
		}
		return nil
	})
	aside := &result.SetAside{Scenario: c.sides[to].Name, Source: c.sides[to].Source, Status: result.Failed}
	if first[to] != nil {
		aside.Source, aside.Reason = first[to].Source, failure(*first[to])
	}
	if isInput := both(first, func(check *result.Check) bool { return check != nil && check.Mismatches[0].Field == result.InputField }); isInput[from] && isInput[to] {
		aside.Status, c.notCompared = result.BadInput, aside
		return
	}
	c.alreadyFailing = aside
}
