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
	return plainText(mainOf([]block{failedCheck(step, check)})...)
}

// Failures explains as plain text why a scenario did not pass: each failed check, and the problem
// that left it without a verdict. It is empty if the scenario passed.
func Failures(scenario result.Scenario) string {
	if scenario.Status == result.Passed {
		return ""
	}
	return plainText(mainOf(scenarioBlocks(&scenario))...)
}

// Warnings says as plain text what is wrong in a scenario's clusters that no expectation names.
func Warnings(scenario result.Scenario) string { return plainText(mainOf(unchecked(&scenario))...) }

func problem(s *result.Scenario) []block {
	if s.Problem == nil {
		return nil
	}
	b := block{Source: s.Problem.Source, Title: s.Problem.Message, Tone: styleOf(s.Status).Tone}
	b.fact("component", s.Problem.Component, plain)
	if len(s.Problem.Log) > 0 {
		b.Children = []block{{Title: "Its last log lines", Log: s.Problem.Log}}
	}
	return []block{b.marked(levelOf(s.Status), cmp.Or(b.Source, s.Source), styleOf(s.Status).Word)}
}

func failedCheck(step result.Step, check result.Check) block {
	b := block{Source: cmp.Or(check.Source, step.Source), Title: check.Subject, Tone: bad, subject: check.Subject}
	said := map[string]bool{}
	for _, m := range check.Mismatches {
		if m.Why != "" {
			b.cause += fmt.Sprintf("%q", []string{m.Field, m.Expected, m.Actual, ownName.ReplaceAllString(m.Why, "")})
		}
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
	b.Children = append(b.Children, evidence(step.Observation, check)...)
	return b.marked("error", cmp.Or(check.Mismatches[0].Source, b.Source), "failed")
}

func mismatch(m result.Mismatch) block {
	b := block{Title: m.Field}
	if m.Tie {
		b.Title += " depends on chance"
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
	blocks = append(blocks, mutated(o, func(id result.ObjectID) bool { return id == focus.Object })...)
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
			text += " in some outcomes"
		}
	}
	if s.Problem != nil && (text == "" || s.Status != result.Failed) {
		at, text = s.Problem.Source, s.Problem.Message
	}
	return cmp.Or(at, s.Source), clip(visible(strings.Join(strings.Fields(text), " ")), 200)
}
