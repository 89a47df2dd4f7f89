// Package record turns what happened into expectations, and writes them into scenario files.
//
// [Step] and [Scenario] are pure; an [Updater] runs scenarios and changes files.
// Observations must come from a run with [engine.Options.Thorough].
package record

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

// Step returns expectations that hold after a step, and that no tie-break in the evidence would
// have broken. The history has the observation after each step so far, and ends with this one's.
func Step(step scenario.Step, history ...*result.Observation) []scenario.Expectation {
	return newRecorder(step, history).fresh()
}

// Scenario returns a copy of s in which each step without expectations has some, and each
// expectation that failed says what happened. The outcome is that of a run past failures.
// It refuses if the run has no verdict, or if a failure looks like a mistake and not a change.
func Scenario(s *scenario.Scenario, outcome result.Scenario) (*scenario.Scenario, error) {
	if outcome.Problem != nil || len(outcome.Steps) != len(s.Steps) {
		return nil, errors.New("the run did not finish")
	}
	updated := *s
	updated.Steps = slices.Clone(s.Steps)
	var history []*result.Observation
	for i, step := range s.Steps {
		history = append(history, outcome.Steps[i].Observation)
		expect, err := newRecorder(step, history).revise(outcome.Steps[i].Checks)
		if err != nil {
			return nil, err
		}
		updated.Steps[i].Expect = expect
	}
	return &updated, nil
}

// recorder describes one step.
type recorder struct {
	step         scenario.Step
	history      []*result.Observation
	before, seen *result.Observation
	// unsettled is worked out once for each observation.
	unsettled map[*result.Observation][]*podSet
}

func newRecorder(step scenario.Step, history []*result.Observation) *recorder {
	padded := append([]*result.Observation{{}, {}}, history...)
	return &recorder{
		step: step, history: history, before: padded[len(padded)-2], seen: padded[len(padded)-1],
		unsettled: map[*result.Observation][]*podSet{},
	}
}

func (r *recorder) fresh() []scenario.Expectation {
	expect := slices.Concat(r.refusals(), r.blockedDrain(), r.outcomes(true))
	if len(expect) == 0 {
		expect = r.outcomes(false)
	}
	if len(expect) == 0 {
		expect = r.admissions(func(request result.Request) bool { return request.Verdict == result.Admitted })
	}
	return expect
}

// outcomes describes where things landed: all of them, or those that the step sent or changed.
func (r *recorder) outcomes(onlyNews bool) []scenario.Expectation {
	return slices.Concat(r.propagations(onlyNews), r.workloads(onlyNews))
}

func (r *recorder) revise(checks []result.Check) ([]scenario.Expectation, error) {
	var added []scenario.Expectation
	var written []result.Check
	for _, check := range checks {
		if !check.Implied {
			written = append(written, check)
			continue
		}
		accepted := r.blockedDrain()
		if failedOn(check, "verdict") {
			accepted = r.admissions(func(request result.Request) bool { return request.Object == check.Focus.Object && isDenial(request) })
		}
		if len(accepted) == 0 {
			return nil, mistake(check)
		}
		added = append(added, accepted...)
	}
	if len(r.step.Expect) == 0 {
		return r.fresh(), nil
	}
	expect := slices.Clone(r.step.Expect)
	for i, check := range written {
		if check.Failed() {
			if expect[i] = r.refresh(expect[i], check); expect[i] == nil {
				return nil, mistake(check)
			}
		}
	}
	return append(expect, added...), nil
}

func mistake(check result.Check) error {
	return fmt.Errorf("%s (%s) needs a decision, not a new value", check.Subject, check.Source)
}

// refresh returns nil if the failure is not one that a new value should settle.
func (r *recorder) refresh(expectation scenario.Expectation, check result.Check) scenario.Expectation {
	if failedOn(check, "pods", "admission", "propagation", "captures", "report", "drain", "with", "apartFrom") {
		return nil
	}
	switch e := expectation.(type) {
	case *scenario.ExpectPods:
		return r.refreshPods(*e, check)
	case *scenario.ExpectAdmission:
		return r.refreshAdmission(*e, check)
	case *scenario.ExpectPropagation:
		return r.refreshPropagation(*e, check)
	case *scenario.ExpectCaptures:
		return r.refreshCaptures(*e, check)
	case *scenario.ExpectReport:
		return r.refreshReport(*e, check)
	case *scenario.ExpectDrain:
		flipped := *e
		flipped.Blocked = !e.Blocked
		return &flipped
	}
	return nil
}

func failedOn(check result.Check, fields ...string) bool {
	return slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool { return slices.Contains(fields, m.Field) })
}

// judge checks an expectation whose only reference is to the subject.
func (r *recorder) judge(seen *result.Observation, subject result.ObjectID, e scenario.Expectation) result.Check {
	step := r.step
	step.Expect = []scenario.Expectation{e}
	in := judge.Input{Step: &step, Observation: seen, Referents: map[judge.Reference]judge.Referent{}}
	for _, reference := range judge.References(step) {
		in.Referents[reference] = judge.Referent{ID: subject, Existed: true}
	}
	// A check that has no verdict says so itself.
	check, _ := judge.Expectation(in, e)
	return check
}

func (r *recorder) holds(subject result.ObjectID, e scenario.Expectation) bool {
	check := r.judge(r.seen, subject, e)
	return !check.Failed() && check.Skipped == ""
}

func (r *recorder) ifHolds(subject result.ObjectID, e scenario.Expectation) scenario.Expectation {
	if r.holds(subject, e) {
		return e
	}
	return nil
}

// ref is the shortest reference that can mean nothing else in this step.
func (r *recorder) ref(id result.ObjectID) scenario.Ref {
	ref := scenario.Ref{Kind: strings.ToLower(id.Kind), Name: id.Name}
	if strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io") && !isPolicy(id) {
		ref.Kind += "." + id.Group
	}
	if id.Namespace != cmp.Or(r.step.Namespace, "default") {
		ref.Namespace = id.Namespace
	}
	return ref
}

func (r *recorder) base(cluster string) scenario.Base {
	if cluster == r.step.Cluster {
		return scenario.Base{}
	}
	return scenario.Base{Cluster: cluster}
}

func (r *recorder) sent(id result.ObjectID) bool {
	return slices.ContainsFunc(r.seen.Requests, func(request result.Request) bool { return request.Object == id })
}

// isMisspelt reports whether a policy or an object is named that no step has sent.
func (r *recorder) isMisspelt(written string) bool {
	name := lastName(written)
	return !slices.Contains([]string{"", "PodSecurity", "LimitRange"}, name) && !slices.ContainsFunc(r.history, func(seen *result.Observation) bool {
		return slices.ContainsFunc(seen.Requests, func(request result.Request) bool { return request.Object.Name == name })
	})
}

func lastName(written string) string { return written[strings.LastIndex(written, "/")+1:] }

// quote matches the start of a message, up to where a Secret's value was hidden. It is nil if that is nothing.
func quote(message string) *regexp.Regexp {
	const longest = 100
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	message, _, _ = strings.Cut(message, "(hidden)")
	text := []rune(message)
	if message = strings.TrimSpace(string(text[:min(len(text), longest)])); message == "" {
		return nil
	}
	return regexp.MustCompile(regexp.QuoteMeta(message))
}

func exactly(n int) scenario.Count { return scenario.Count{Min: &n, Max: &n} }
