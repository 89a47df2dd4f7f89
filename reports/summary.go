package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// statusStyle is how a status is shown.
type statusStyle struct {
	Tag, Word string
	Tone      tone
	// order puts what needs attention first.
	order int
}

func styleOf(status result.Status) statusStyle {
	switch status {
	case result.Failed:
		return statusStyle{"FAIL", "failed", bad, 0}
	case result.BadInput:
		return statusStyle{"INPUT", "bad input", bad, 1}
	case result.Skipped:
		return statusStyle{"SKIP", "skipped", warn, 3}
	case result.Passed:
		return statusStyle{"PASS", "passed", good, 5}
	}
	return statusStyle{"ERROR", "errored", bad, 2}
}

func troubled(s *result.Scenario) bool { return styleOf(s.Status).Tone == bad }

// summary is a run in one line, such as "12 passed, 1 failed, 2 skipped in 1.4s".
func summary(run *result.Run) string {
	c := run.Counts()
	line := join(", ", fmt.Sprintf("%d passed", c.Passed), tally(c.Failed, "failed"), tally(c.BadInput, "with bad input"),
		tally(c.Errored, "errored"), tally(c.Skipped, "skipped"))
	if c.SkippedChecks > 0 {
		line += ", " + count(c.SkippedChecks, "check") + " skipped"
	}
	if c.Total() == 0 && (run.Diff != nil || run.Coverage != nil) || run.Drills != nil && c.Passed == c.Total() {
		line = ""
	}
	if len(run.Scenarios) == 1 && run.Scenarios[0].Explanation != nil {
		line = explainSummary(&run.Scenarios[0])
	}
	line = join("; ", line, diffSummary(run.Diff), coverageSummary(run.Coverage), drillSummary(run))
	line += " in " + elapsed(run.Duration) + wrapped(" (", passes(run), ")")
	if run.Shard != nil {
		line += fmt.Sprintf(" (shard %d/%d)", run.Shard.Index, run.Shard.Total)
	}
	if run.Interrupted {
		line = "interrupted: " + line
	}
	return line
}

func outcomesOf(s *result.Scenario) string {
	if s.Status != result.Passed || s.Outcomes.Count == 0 {
		return ""
	}
	return proof(s.Outcomes) + " in " + count(s.Outcomes.Count, "outcome")
}

func proof(o result.Outcomes) string {
	if o.Complete {
		return "proved"
	}
	return "sampled"
}

// passes says how the run's passes were reached, and how many of them leave something wrong.
func passes(run *result.Run) string {
	if run.Drills != nil {
		return drillProof(run.Drills)
	}
	proofs, warned := map[string]int{}, 0
	for _, s := range pointers(run.Scenarios) {
		if s.Explanation != nil {
			return outcomesOf(s)
		}
		if outcomesOf(s) != "" {
			proofs[proof(s.Outcomes)]++
		}
		if passedWithWarning(s) {
			warned++
		}
	}
	return join(", ", tally(proofs["proved"], "proved"), tally(proofs["sampled"], "sampled"), tally(warned, "with Pods that do not run"))
}

// passedWithWarning reports whether green would hide something.
func passedWithWarning(s *result.Scenario) bool {
	if s.Explanation != nil {
		return s.Status == result.Passed && explainTrouble(s) != ""
	}
	return s.Status == result.Passed && slices.ContainsFunc(s.Steps, func(step result.Step) bool { return len(step.Unchecked()) > 0 })
}

func runTone(run *result.Run) tone {
	if run.ExitCode() != result.ExitOK {
		return bad
	}
	return cmp.Or(warnIf(len(run.Findings) > 0 || slices.ContainsFunc(pointers(run.Scenarios), passedWithWarning)), good)
}

func levelOf(status result.Status) string {
	if status == result.Skipped {
		return "notice"
	}
	return "error"
}
