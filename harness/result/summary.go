package result

import "slices"

// The exit codes of every command.
const (
	ExitOK       = 0
	ExitFailed   = 1
	ExitBadInput = 2
	// ExitNoVerdict means that the environment broke or never settled, or that the run was stopped.
	ExitNoVerdict = 3
)

// Counts tallies the scenario executions of a run by status.
type Counts struct {
	Passed, Failed, BadInput, Errored, Skipped int
	// SkippedChecks counts the checks that have no verdict, whatever their scenario's status.
	SkippedChecks int
}

// Total is the number of executions.
func (c Counts) Total() int { return c.Passed + c.Failed + c.BadInput + c.Errored + c.Skipped }

// Counts tallies the run. A status that it does not know counts as Errored, never as Passed.
func (r *Run) Counts() Counts {
	var c Counts
	for i := range r.Scenarios {
		c.add(r.Scenarios[i].Status)
		for _, step := range r.Scenarios[i].Steps {
			for _, check := range step.Checks {
				if check.Skipped != "" {
					c.SkippedChecks++
				}
			}
		}
	}
	return c
}

func (c *Counts) add(status Status) {
	switch status {
	case Passed:
		c.Passed++
	case Failed:
		c.Failed++
	case BadInput:
		c.BadInput++
	case Skipped:
		c.Skipped++
	default:
		c.Errored++
	}
}

// ExitCode is the code that the command ends with. A failure wins over everything else, so that
// retrying a broken run hides nothing.
func (r *Run) ExitCode() int {
	c := r.Counts()
	if r.Diff != nil {
		c.Failed += r.Diff.Unaccepted()
		for _, scenario := range r.Diff.NotCompared {
			c.add(scenario.Status)
		}
	}
	if r.Drills != nil && (len(r.Drills.Broken) > 0 || slices.ContainsFunc(r.Findings, r.Drills.Fails)) {
		c.Failed++
	}
	if r.Coverage != nil {
		if r.Coverage.BelowThreshold() {
			c.Failed++
		}
		if slices.ContainsFunc(r.Coverage.Mutants, Mutant.Undecided) {
			c.Errored++
		}
	}
	switch {
	case c.Failed > 0:
		return ExitFailed
	case c.BadInput > 0:
		return ExitBadInput
	case c.Errored > 0 || r.Interrupted:
		return ExitNoVerdict
	}
	return ExitOK
}
