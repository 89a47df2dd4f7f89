package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/redact"
)

func isPolicy(id result.ObjectID) bool {
	return slices.Contains([]string{"kyverno.io", "policies.kyverno.io", "policy.karmada.io"}, id.Group)
}

// isDenial leaves out a policy that its own program refuses, which is a malformed fixture.
func isDenial(request result.Request) bool {
	return request.Verdict == result.Denied && !isPolicy(request.Object)
}

func (r *recorder) refusals() []scenario.Expectation { return r.admissions(isDenial) }

func (r *recorder) admissions(wanted func(result.Request) bool) []scenario.Expectation {
	var expect []scenario.Expectation
	done := map[result.ObjectID]bool{}
	for _, request := range r.first().Requests {
		if !wanted(request) || done[request.Object] {
			continue
		}
		done[request.Object] = true
		denial := denialOf(request, "")
		e := &scenario.ExpectAdmission{
			Base: r.base(request.Cluster), Ref: r.ref(request.Object), Verdict: request.Verdict, Policy: denial.Policy, Rule: denial.Rule,
		}
		if r.holds(request.Object, e) {
			expect = append(expect, e)
		}
	}
	return expect
}

// denialOf prefers a denial by the given policy, and names the rule as its author wrote it.
func denialOf(request result.Request, policy string) result.Denial {
	if len(request.Denials) == 0 {
		return result.Denial{}
	}
	denial := request.Denials[max(0, slices.IndexFunc(request.Denials, func(d result.Denial) bool { return d.Policy == policy }))]
	if rule, generated := strings.CutPrefix(denial.Rule, "autogen-"); generated {
		denial.Rule = strings.TrimPrefix(rule, "cronjob-")
	}
	return denial
}

func (r *recorder) refreshAdmission(e scenario.ExpectAdmission, check result.Check) scenario.Expectation {
	id := check.Focus.Object
	at := slices.IndexFunc(r.first().Requests, func(request result.Request) bool { return request.Object == id })
	if at < 0 || failedOn(check, "verdict", "policy") && r.isMisspelt(e.Policy) {
		return nil
	}
	request := r.first().Requests[at]
	if request.Verdict != e.Verdict && request.Verdict != result.Admitted && !isDenial(request) {
		return nil
	}
	denial := denialOf(request, e.Policy)
	if failedOn(check, "verdict", "policy", "rule") {
		e.Verdict, e.Policy, e.Rule = request.Verdict, denial.Policy, denial.Rule
	}
	message, warning := quote(cmp.Or(denial.Message, request.Message)), quote(strings.Join(request.Warnings, "\n"))
	// A value that is too short to be hidden may stand in what is said about a Secret.
	if redact.IsSecret(id) {
		message, warning = nil, nil
	}
	now := r.judge(id, &e)
	if failedOn(now, "message") {
		e.Message = message
	}
	if failedOn(now, "warning") {
		e.Warning = warning
	}
	return r.ifHolds(id, &e)
}

func (r *recorder) refreshReport(e scenario.ExpectReport, check result.Check) scenario.Expectation {
	for _, entry := range r.first().Cluster(cmp.Or(e.Cluster, r.step.Cluster)).Reports {
		if e.Result = entry.Result; entry.Object == check.Focus.Object && r.holds(entry.Object, &e) {
			return &e
		}
	}
	return nil
}

func (r *recorder) blockedDrain() []scenario.Expectation {
	drain := r.first().Drain
	if drain == nil || len(drain.Blocked) == 0 {
		return nil
	}
	e := &scenario.ExpectDrain{Nodes: scenario.NodesNamed(drain.All()...), Blocked: true}
	if !r.holds(result.ObjectID{}, e) {
		return nil
	}
	return []scenario.Expectation{e}
}
