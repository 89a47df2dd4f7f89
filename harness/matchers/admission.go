package matchers

import (
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// AdmissionMatcher is the admission expectation, about a request of the latest step.
type AdmissionMatcher struct {
	*matcher
	e *scenario.ExpectAdmission
}

// HaveAdmitted says that the request was accepted.
func HaveAdmitted(ref string) *AdmissionMatcher { return answered(ref, result.Admitted) }

// HaveDenied says that a policy, a webhook, Pod Security or a quota refused the request.
func HaveDenied(ref string) *AdmissionMatcher { return answered(ref, result.Denied) }

// HaveFoundInvalid says that the API server's own validation refused the request.
func HaveFoundInvalid(ref string) *AdmissionMatcher { return answered(ref, result.Invalid) }

func answered(ref string, verdict result.Verdict) *AdmissionMatcher {
	e := &scenario.ExpectAdmission{Verdict: verdict}
	m := &AdmissionMatcher{newMatcher(e), e}
	e.Ref = m.ref(ref)
	return m
}

// ByPolicy names the policy that denied it.
func (m *AdmissionMatcher) ByPolicy(name string) *AdmissionMatcher {
	set(m.matcher, "ByPolicy", &m.e.Policy, name)
	return m
}

// ByRule names the rule that denied it.
func (m *AdmissionMatcher) ByRule(name string) *AdmissionMatcher {
	set(m.matcher, "ByRule", &m.e.Rule, name)
	return m
}

// Message matches the refusal.
func (m *AdmissionMatcher) Message(pattern string) *AdmissionMatcher {
	m.setPattern("Message", &m.e.Message, pattern)
	return m
}

// Warning matches one of the warnings in the answer.
func (m *AdmissionMatcher) Warning(pattern string) *AdmissionMatcher {
	m.setPattern("Warning", &m.e.Warning, pattern)
	return m
}

// HaveObject says that the stored object has the fields of a partial one, which is in JSON.
func HaveObject(ref, matches string) Matcher {
	e := &scenario.ExpectObject{Matches: []byte(matches)}
	m := newMatcher(e)
	e.Ref = m.ref(ref)
	return m
}

// LackObject says that the object is not stored, though it once was or a step sent it.
func LackObject(ref string) Matcher {
	e := &scenario.ExpectObject{Absent: true}
	m := newMatcher(e)
	e.Ref = m.ref(ref)
	return m
}

// HaveReported says that Kyverno's PolicyReports give the object this outcome under the policy:
// pass, fail, warn, error or skip.
func HaveReported(ref, policy, outcome string) Matcher {
	e := &scenario.ExpectReport{Policy: policy, Result: outcome}
	m := newMatcher(e)
	e.Ref = m.ref(ref)
	return m
}
