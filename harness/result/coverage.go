package result

// Coverage is the outcome of mutation testing. The Scenarios of a Run that has one are the
// executions with nothing weakened, never those of a mutant.
type Coverage struct {
	Mutants []Mutant `json:"mutants,omitempty"`
	// UnusedFixtures are the files that no scenario uses.
	UnusedFixtures []string `json:"unusedFixtures,omitempty"`
	// Threshold is the percentage below which the run fails.
	Threshold float64 `json:"threshold,omitempty"`
}

// Fate is what became of a mutant.
type Fate string

// The fates of a mutant.
const (
	// MutantCaught means that a scenario failed because of it.
	MutantCaught Fate = "caught"
	// MutantSurvived means that every scenario that uses it still passed.
	MutantSurvived Fate = "survived"
	// MutantInvalid means that the weakened object was refused as malformed, which proves nothing.
	MutantInvalid Fate = "invalid"
	// MutantErrored means that the environment broke, so there is no verdict.
	MutantErrored Fate = "errored"
)

// Mutant is one weakening of one fixture.
type Mutant struct {
	Source Position `json:"source,omitzero"`
	Object ObjectID `json:"object,omitzero"`
	// Description says what was changed, such as "drop the toleration of dedicated=db".
	Description string `json:"description"`
	Fate        Fate   `json:"fate"`
	// CaughtBy is the scenario that noticed, and Scenarios are those that use the fixture.
	CaughtBy  string   `json:"caughtBy,omitempty"`
	Scenarios []string `json:"scenarios,omitempty"`
	// Reason says why it is invalid or errored.
	Reason string `json:"reason,omitempty"`
}

// Undecided reports whether the mutant has no verdict.
func (m Mutant) Undecided() bool {
	return m.Fate != MutantCaught && m.Fate != MutantSurvived && m.Fate != MutantInvalid
}

// Count is the number of mutants with the given fate.
func (c *Coverage) Count(fate Fate) int {
	n := 0
	for i := range c.Mutants {
		if c.Mutants[i].Fate == fate {
			n++
		}
	}
	return n
}

// Percent is the share that was caught of the mutants that were caught or survived. With none of
// either it is 0, so that no threshold is met by an empty selection.
func (c *Coverage) Percent() float64 {
	caught := c.Count(MutantCaught)
	if caught == 0 {
		return 0
	}
	return float64(100*caught) / float64(caught+c.Count(MutantSurvived))
}

// BelowThreshold reports whether the coverage fails the run.
func (c *Coverage) BelowThreshold() bool { return c.Percent() < c.Threshold }
