package kyvernotest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// The actual values of a result that no rule gave.
const (
	noMatch = "no result"
	invalid = "an invalid resource"
)

func (r *run) judge(ctx context.Context, e expectation, o *outcome) (result.Check, error) {
	check := e.check
	disagree := func(actual, why string) {
		check.Mismatches = append(check.Mismatches, result.Mismatch{Field: "result", Expected: string(e.want), Actual: actual, Why: why})
	}
	if refusal, refused := r.refused[e.policy]; refused {
		check.Mismatches = []result.Mismatch{refusedInput(e, refusal)}
		return check, nil
	}
	entries := decisive(e, o)
	switch denial, denied := e.denialIn(o.last); {
	case o.last.Verdict == result.Invalid:
		disagree(invalid, fmt.Sprintf("the API server refuses %s: %s", e.resource.Source, o.last.Message))
		return check, nil
	case e.operation == remove:
		return judgeDeletion(e, o), nil
	case len(entries) == 0 && denied:
		// Only an error is still denied when every failure is audited.
		entries = []entry{{Result: errored, Message: denial.Message}}
	case len(entries) == 0 && !o.last.admitted():
		disagree(noMatch, "the request was denied before the policy had its turn: "+o.last.Message)
		return check, nil
	case len(entries) == 0 && e.want == skipped:
		return check, nil
	}
	wrong := only(entries, func(reported entry) bool { return reported.Result != e.want })
	if len(entries) == 0 || len(wrong) > 0 {
		filled, err := r.filledIn(ctx, e)
		if err != nil {
			return check, err
		}
		if len(entries) == 0 {
			disagree(noMatch, r.whyNoMatch(e, o, filled))
		}
		for _, reported := range wrong {
			disagree(string(reported.Result), sentences(reported.says(), r.unstated(e), filled))
		}
		return check, nil
	}
	if e.want == failed && o.first.admitted() && e.policy.deniesSilently() {
		disagree("admitted", "the policy fails the resource when it audits, but did not deny it")
	}
	return r.compare(ctx, e, o, check)
}

// decisive returns one entry for each rule that the expectation is about and that gave a result.
// What was reported under the policies as written comes first.
func decisive(e expectation, o *outcome) (entries []entry) {
	seen := map[string]bool{}
	for _, reported := range [][]entry{o.entries, o.audited} {
		reported = only(reported, e.covers)
		slices.SortFunc(reported, func(a, b entry) int {
			return cmp.Or(slices.Index(statuses, a.Result)-slices.Index(statuses, b.Result), strings.Compare(a.Rule, b.Rule))
		})
		for _, candidate := range reported {
			if !e.policy.hasRules() {
				candidate.Rule = ""
			}
			if !seen[candidate.Rule] {
				seen[candidate.Rule], entries = true, append(entries, candidate)
			}
		}
	}
	return entries
}

func (e entry) says() string {
	if e.Message == "" {
		return ""
	}
	if e.Rule == "" {
		return "Kyverno says: " + e.Message
	}
	return fmt.Sprintf("Kyverno says of rule %s: %s", e.Rule, e.Message)
}

func (e expectation) denialIn(a answer) (result.Denial, bool) {
	for _, denial := range a.Denials {
		if denial.Policy == e.policy.GetName() && (e.rule == "" || covers(e.rule, denial.Rule)) {
			return denial, true
		}
	}
	return result.Denial{}, false
}

// judgeDeletion has only the answer to go by.
func judgeDeletion(e expectation, o *outcome) result.Check {
	check := e.check
	switch denial, denied := e.denialIn(o.last); {
	case denied && e.want == failed:
	case denied && (e.want == passed || e.want == skipped):
		check.Mismatches = []result.Mismatch{{Field: "result", Expected: string(e.want), Actual: "denied", Why: "Kyverno says: " + denial.Message}}
	case o.last.admitted() && e.want == failed && e.policy.enforces(e.rule):
		check.Mismatches = []result.Mismatch{{Field: "result", Expected: string(e.want), Actual: "admitted", Why: "the rule is enforced, and did not deny the deletion"}}
	default:
		check.Skipped = "Kyverno reports nothing on a deletion, so only a denial shows"
	}
	return check
}

func refusedInput(e expectation, refusal answer) result.Mismatch {
	return result.Mismatch{
		Field: "result", Source: refusal.Source, Expected: string(e.want), Actual: "the cluster refuses " + refusal.Object.String(), Why: refusal.Message,
	}
}

func sentences(parts ...string) string {
	return strings.Join(only(parts, func(part string) bool { return part != "" }), "; ")
}
