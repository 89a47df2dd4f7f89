package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// Failure explains a failed check of a step as plain text. It is empty if the check did not fail.
func Failure(step result.Step, check result.Check) string {
	if !check.Failed() {
		return ""
	}
	return plainText(failedCheck(step, check))
}

// Failures explains as plain text why a scenario did not pass: each failed check, and the problem
// that left it without a verdict. It is empty if the scenario passed.
func Failures(scenario result.Scenario) string { return plainText(trouble(&scenario)...) }

func trouble(s *result.Scenario) []block {
	var blocks []block
	for i, step := range s.Steps {
		if step.Failed() {
			blocks = append(blocks, block{Title: stepTitle(i, step), Children: failedChecks(step)})
		}
	}
	return append(blocks, problem(s)...)
}

func stepTitle(index int, step result.Step) string {
	what := cmp.Or(step.Name, step.Action)
	if step.Name != "" {
		what += wrapped(" (", step.Action, ")")
	}
	return join(": ", fmt.Sprintf("Step %d", index+1), what)
}

func failedChecks(step result.Step) []block {
	return each(only(step.Checks, result.Check.Failed), func(check result.Check) block { return failedCheck(step, check) })
}

func problem(s *result.Scenario) []block {
	if s.Problem == nil {
		return nil
	}
	b := block{Source: s.Problem.Source, Title: s.Problem.Message, Tone: styleOf(s.Status).Tone}
	b.fact("component", s.Problem.Component, plain)
	if len(s.Problem.Log) > 0 {
		b.Children = []block{{Title: "Its last log lines", Log: s.Problem.Log}}
	}
	return []block{b}
}

func failedCheck(step result.Step, check result.Check) block {
	b := mismatches(step, check)
	b.Children = append(b.Children, evidence(step.Observation, check)...)
	return b
}

func mismatches(step result.Step, check result.Check) block {
	b := block{Source: cmp.Or(check.Source, step.Source), Title: check.Subject, Tone: bad}
	said := map[string]bool{}
	for _, m := range check.Mismatches {
		// One cause often breaks several fields.
		if said[m.Why] {
			m.Why = ""
		}
		said[m.Why] = true
		field := mismatch(m)
		if m.Source != b.Source {
			field.Source = m.Source
		}
		b.Children = append(b.Children, field)
	}
	return b
}

func mismatch(m result.Mismatch) block {
	b := block{Title: m.Field}
	if m.Tie {
		b.Title += " held only through a tie-break"
	}
	b.fact("expected", cmp.Or(m.Expected, "(nothing)"), good)
	b.fact("actual", cmp.Or(m.Actual, "(nothing)"), bad)
	b.fact("why", m.Why, plain)
	return b
}

// evidence follows the object of a check from its admission to its Pods.
func evidence(o *result.Observation, check result.Check) []block {
	if o == nil {
		return nil
	}
	kind, _, _ := strings.Cut(check.Subject, ":")
	focus := check.Focus
	var blocks []block
	for _, request := range o.Requests {
		if request.Object == focus.Object && (kind == "admission" || request.Verdict != result.Admitted || len(request.Mutations) > 0) {
			blocks = append(blocks, admission(request))
		}
	}
	if kind == "report" {
		blocks = append(blocks, policyReports(o, focus.Object)...)
	}
	for _, p := range o.Propagations {
		if p.Object == focus.Object && kind != "admission" {
			blocks = append(blocks, propagation(o, p))
		}
	}
	if strings.HasPrefix(kind, "drain") {
		blocks = append(blocks, blockedDrain(o.Drain)...)
	}
	focused := map[result.PodID]bool{}
	for _, id := range focus.Pods {
		focused[id] = true
	}
	for _, cluster := range pointers(o.Clusters) {
		pods := only(podsOf(cluster), func(pod *result.Pod) bool {
			return focused[result.PodID{Cluster: cluster.Name, Namespace: pod.Namespace, Name: pod.Name}]
		})
		// A workload with no Pods at all may still have a refusal or evictions to show.
		podless := kind == "pods" && len(focused) == 0 && len(ownedBy(podsOf(cluster), focus.Object)) == 0
		if len(pods) == 0 && !podless {
			continue
		}
		if b := placement(cluster, focus.Object, pods, focus.LabelKeys, brief); len(pods) > 0 || len(b.Facts) > 0 {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// headline says in one line why a scenario did not pass, and where.
func headline(s *result.Scenario) (result.Position, string) {
	var at result.Position
	var text string
	if i := slices.IndexFunc(s.Steps, result.Step.Failed); i >= 0 {
		check := only(s.Steps[i].Checks, result.Check.Failed)[0]
		m := check.Mismatches[0]
		at = cmp.Or(m.Source, check.Source, s.Steps[i].Source)
		text = fmt.Sprintf("%s: %s: expected %s, got %s", check.Subject, m.Field, m.Expected, m.Actual)
		if m.Tie {
			text = check.Subject + ": " + mismatch(m).Title
		}
	}
	if s.Problem != nil && (text == "" || s.Status != result.Failed) {
		at, text = s.Problem.Source, s.Problem.Message
	}
	return cmp.Or(at, s.Source), clip(visible(strings.Join(strings.Fields(text), " ")), 200)
}

// note is something that changes no verdict, but that every report shows.
type note struct {
	kind    string
	source  result.Position
	message string
}

func notesOf(s *result.Scenario) []note {
	all := each(s.Notes, plainNote)
	for _, step := range s.Steps {
		for _, check := range step.Checks {
			if check.Skipped != "" {
				all = append(all, note{"skipped", check.Source, check.Subject + ": " + check.Skipped})
			}
		}
		if step.Observation == nil {
			continue
		}
		for _, request := range step.Observation.Requests {
			for _, warning := range request.Warnings {
				// The harness may have made a note of the same warning.
				if !slices.ContainsFunc(s.Notes, func(n result.Note) bool {
					return n.Source == request.Source && strings.Contains(n.Message, warning)
				}) {
					all = append(all, note{"warning", request.Source, request.Object.String() + ": " + warning})
				}
			}
		}
	}
	return distinct(all)
}

func plainNote(n result.Note) note { return note{"note", n.Source, n.Message} }

func (r note) block() block {
	return block{Source: r.source, Title: r.kind + ": " + r.message, Tone: warnIf(r.kind != "note")}
}
