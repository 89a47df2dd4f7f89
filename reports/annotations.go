package reports

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotations writes GitHub Actions workflow commands that mark each failure, change, surviving
// mutant and warning at its line. GitHub shows only the first few of each level, so the worst
// come first.
func Annotations(w io.Writer, run *result.Run) error {
	var lines []string
	add := func(level string, at result.Position, title, message string) {
		line := ""
		if at.Line > 0 {
			line = "line=" + strconv.Itoa(at.Line)
		}
		properties := join(",", wrapped("file=", commandProperty.Replace(visible(inWorkspace(at.File))), ""), line,
			"title="+commandProperty.Replace(visible(title)))
		lines = append(lines, "::"+level+" "+properties+"::"+commandData.Replace(visibleText(message))+"\n")
	}
	inMatrix := len(matrix(run)) > 0
	for _, e := range entries(run) {
		for _, step := range e.Steps {
			for _, check := range only(step.Checks, result.Check.Failed) {
				add("error", cmp.Or(check.Mismatches[0].Source, check.Source, step.Source, e.Source), e.title(inMatrix)+" failed", Failure(step, check))
			}
		}
		if e.Problem != nil {
			add(levelOf(e.Status), cmp.Or(e.Problem.Source, e.Source), e.title(inMatrix)+": "+styleOf(e.Status).Word, plainText(problem(e.Scenario)...))
		}
	}
	if run.Interrupted {
		add("error", result.Position{}, "Landfall", summary(run))
	}
	if d := run.Diff; d != nil {
		for _, workload := range changedWorkloads(d) {
			for _, c := range only(workload.changes, func(c result.Change) bool { return !c.Accepted }) {
				add("error", c.Source, workload.title()+" changed", plainText(change(c)))
			}
		}
		for _, s := range d.NotCompared {
			add(levelOf(s.Status), s.Source, s.Scenario, join(": ", "not compared", s.Reason))
		}
		for _, s := range d.AlreadyFailing {
			add("warning", s.Source, s.Scenario, join(": ", "already failing on both sides", s.Reason))
		}
	}
	if c := run.Coverage; c != nil {
		if c.BelowThreshold() {
			add("error", result.Position{}, "Coverage", coverageSummary(c))
		}
		for _, m := range only(c.Mutants, result.Mutant.Undecided) {
			add("error", m.Source, "No verdict on this change", join(": ", mutantName(m), m.Reason))
		}
		for _, m := range mutantsWith(c, result.MutantSurvived) {
			add("warning", m.Source, "No scenario noticed this change", mutantName(m))
		}
		for _, file := range c.UnusedFixtures {
			add("warning", result.Position{File: file}, "Unused fixture", "no scenario uses this file")
		}
	}
	for _, r := range runNotes(run) {
		level := "warning"
		if r.kind == "note" {
			level = "notice"
		}
		add(level, r.source, "Landfall: "+r.kind, r.message)
	}
	_, err := io.WriteString(w, strings.Join(distinct(lines), ""))
	return err
}

func levelOf(status result.Status) string {
	if status == result.Skipped {
		return "notice"
	}
	return "error"
}

// inWorkspace gives a path from the root of the checkout, which is where GitHub looks for it
// whatever the working directory of the job's step.
func inWorkspace(file string) string {
	root := os.Getenv("GITHUB_WORKSPACE")
	absolute, err := filepath.Abs(file)
	if file == "" || root == "" || err != nil {
		return file
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}
