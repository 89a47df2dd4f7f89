package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func (j *judgement) admission(e *scenario.ExpectAdmission) error {
	indexes, err := j.requests(e.Ref)
	if err != nil {
		return err
	}
	if len(indexes) == 0 {
		var sent []string
		for _, request := range j.Observation.Requests {
			sent = append(sent, request.Object.String()+inCluster(request.Cluster))
		}
		name := j.check.Focus.Object.String() + inCluster(j.cluster)
		j.fail("admission", "a request for "+name, "this step sent none",
			cmp.Or(suggest(name, sent), "an admission expectation belongs in the step that sends the object"))
	}
	for _, i := range indexes {
		j.answer(e, j.Observation.Requests[i])
	}
	return nil
}

// requests finds the step's requests for an object.
func (j *judgement) requests(ref scenario.Ref) ([]int, error) {
	_, id, err := j.subject("admission", ref)
	kind, _, _ := strings.Cut(ref.Kind, ".")
	namespace := cmp.Or(ref.Namespace, j.Step.Namespace, "default")
	var indexes []int
	for i, request := range j.Observation.Requests {
		sent := request.Object
		// A kind that is not served cannot be resolved, and that may be the very point.
		unserved := request.NotServed && strings.EqualFold(kind, sent.Kind) && sent.Name == ref.Name &&
			cmp.Or(sent.Namespace, namespace) == namespace
		if request.Cluster == j.cluster && (err == nil && sent == id || err != nil && unserved) {
			j.check.Focus.Object = sent
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 {
		return nil, err
	}
	return indexes, nil
}

func (j *judgement) answer(e *scenario.ExpectAdmission, request result.Request) {
	want := e.Verdict
	if want == "" {
		want = result.Admitted
		if e.Policy != "" || e.Rule != "" || e.Message != nil {
			want = result.Denied
		}
	}
	if request.Verdict != want {
		why := request.Message
		switch request.Verdict {
		case result.Admitted:
			why = sentences("nothing refused the "+cmp.Or(request.Operation, "request"),
				j.unknownPolicy(e.Policy), labelled("warnings", request.Warnings))
		case result.Invalid:
			why = "the API server itself rejected it, which proves nothing about a policy: " + why
		}
		j.fail("verdict", string(want), string(request.Verdict), why)
		return
	}
	j.denial(e, request)
	if e.Message != nil && (request.Message == "" || !e.Message.MatchString(request.Message)) &&
		!slices.ContainsFunc(request.Denials, func(d result.Denial) bool {
			return d.Message != "" && deniedBy(d, e.Policy, e.Rule) && e.Message.MatchString(d.Message)
		}) {
		j.fail("message", matching(e.Message), cmp.Or(request.Message, "no message"), "")
	}
	if e.Warning != nil && !slices.ContainsFunc(request.Warnings, e.Warning.MatchString) {
		j.fail("warning", matching(e.Warning), cmp.Or(sentences(request.Warnings...), "no warning"), "")
	}
}

func (j *judgement) denial(e *scenario.ExpectAdmission, request result.Request) {
	if e.Policy == "" && e.Rule == "" {
		return
	}
	field := "policy"
	var deniers []string
	for _, denial := range request.Denials {
		if deniedBy(denial, e.Policy, e.Rule) {
			return
		}
		if deniedBy(denial, e.Policy, "") {
			field = "rule"
		}
		deniers = append(deniers, ruleText(denial.Policy, denial.Rule))
	}
	if e.Policy == "" {
		field = "rule"
	}
	j.fail(field, "denied by "+ruleText(e.Policy, e.Rule), cmp.Or(labelled("denied by", deniers), "the answer names no policy"),
		sentences(j.unknownPolicy(e.Policy), request.Message))
}

func deniedBy(denial result.Denial, policy, rule string) bool {
	return isPolicy(denial.Policy, policy) && isRule(denial.Rule, rule)
}

// isPolicy allows for Kyverno's writing a namespaced policy as namespace/name.
func isPolicy(got, want string) bool {
	return want == "" || got == want || strings.HasSuffix(got, "/"+want)
}

// isRule allows for the rules that Kyverno generates for controllers, whose names it cuts short.
func isRule(got, want string) bool {
	const maxLength = 63
	for _, prefix := range []string{"autogen-", "autogen-cronjob-"} {
		if name := prefix + want; got == name[:min(len(name), maxLength)] {
			return true
		}
	}
	return want == "" || got == want
}

func ruleText(policy, rule string) string {
	switch {
	case rule == "":
		return cmp.Or(policy, "any policy")
	case policy == "":
		return "rule " + rule
	}
	return policy + " (rule " + rule + ")"
}

func (j *judgement) unknownPolicy(policy string) string {
	name := policy[strings.LastIndex(policy, "/")+1:]
	if name == "" || j.Policies == nil || j.Policies[name] {
		return ""
	}
	return "the scenario has applied no policy named " + name
}

func unexpectedRefusals(in Input) []result.Check {
	if !slices.ContainsFunc(in.Observation.Requests, func(r result.Request) bool { return r.Verdict != result.Admitted }) {
		return nil
	}
	named := map[int]bool{}
	for _, expectation := range in.Step.Expect {
		if e, ok := expectation.(*scenario.ExpectAdmission); ok {
			// A bad reference names nothing, and is reported when the expectation is judged.
			indexes, _ := newJudgement(in, e).requests(e.Ref)
			for _, i := range indexes {
				named[i] = true
			}
		}
	}
	var checks []result.Check
	for i, request := range in.Observation.Requests {
		if request.Verdict == result.Admitted || named[i] || blocksDrain(in.Observation.Drain, request) {
			continue
		}
		source := cmp.Or(request.Source, in.Step.Source)
		checks = append(checks, result.Check{
			Subject: "admission: " + request.Object.String() + inCluster(request.Cluster),
			Source:  source,
			Focus:   result.Focus{Object: request.Object},
			Mismatches: []result.Mismatch{{
				Field: "verdict", Source: source, Why: request.Message,
				Expected: "admitted, as no admission expectation of the step names it", Actual: string(request.Verdict),
			}},
		})
	}
	return checks
}

func (j *judgement) report(e *scenario.ExpectReport) error {
	cluster, id, err := j.subject("report", e.Ref)
	if err != nil {
		return err
	}
	found := false
	var others, wrong, messages []string
	for _, entry := range cluster.Reports {
		if entry.Object != id {
			continue
		}
		text := entry.Result + " from " + ruleText(entry.Policy, entry.Rule)
		if !isPolicy(entry.Policy, e.Policy) || !isRule(entry.Rule, e.Rule) {
			others = append(others, text)
			continue
		}
		found = true
		if e.Result != "" && entry.Result != e.Result {
			wrong, messages = append(wrong, text), append(messages, entry.Message)
		}
	}
	expected := cmp.Or(e.Result, "an entry") + " from " + ruleText(e.Policy, e.Rule)
	switch {
	case len(wrong) > 0:
		j.fail("result", expected, list(wrong), sentences(messages...))
	case found:
	case !j.existed(j.cluster, id):
		j.fail("report", expected, id.String()+" never existed", "")
	default:
		j.fail("report", expected, "no such entry", sentences(j.unknownPolicy(e.Policy),
			cmp.Or(labelled("its entries", others), "Kyverno reported nothing about "+id.String())))
	}
	return nil
}
