// Package record turns what happened into expectations, and writes them into scenario files.
//
// [Scenario] and [State] are pure; an [Updater] runs scenarios and changes files.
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

// Evidence is the outcomes of a scenario, each as the steps that it took. They come from runs that
// were thorough and went past failures.
type Evidence struct {
	// Judged have checks of the scenario's own expectations, and Others of some other edition's.
	Judged, Others [][]result.Step
	// Wary is set if outcomes may be missing. No place is then recorded that depends on other Pods.
	Wary bool
}

// Scenario returns a copy of s in which each step without expectations has some, and each
// expectation that failed says what happens. All of them hold in every outcome. The notes name what
// no expectation could describe. It refuses a failure that looks like a mistake and not a change.
func Scenario(s *scenario.Scenario, evidence Evidence) (*scenario.Scenario, []result.Note, error) {
	updated := *s
	updated.Steps = slices.Clone(s.Steps)
	var notes []result.Note
	for i, step := range s.Steps {
		r := newRecorder(s, i, evidence)
		if len(r.views) == 0 {
			return nil, nil, errors.New("the run did not finish")
		}
		expect, err := r.revise(checksOf(evidence.Judged, i))
		if err != nil {
			return nil, nil, err
		}
		updated.Steps[i].Expect = expect
		notes = append(notes, r.notes(step.Source)...)
	}
	return &updated, notes, nil
}

// State describes every workload and propagated object after one step of s.
func State(s *scenario.Scenario, step int, evidence Evidence) ([]scenario.Expectation, []result.Note) {
	r := newRecorder(s, step, evidence)
	return r.landed(false), r.notes(s.Steps[step].Source)
}

// checksOf has each check of a step once, with its mismatches in all outcomes. The written ones are in order.
func checksOf(outcomes [][]result.Step, step int) (implied, written []result.Check) {
	for _, steps := range outcomes {
		if step >= len(steps) {
			continue
		}
		n := 0
		for _, check := range steps[step].Checks {
			switch {
			case !check.Implied && n < len(written):
				written[n].Mismatches = slices.Concat(written[n].Mismatches, check.Mismatches)
				written[n].Focus.Object = cmp.Or(written[n].Focus.Object, check.Focus.Object)
			case !check.Implied:
				written = append(written, check)
			case !slices.ContainsFunc(implied, func(other result.Check) bool { return other.Subject == check.Subject }):
				implied = append(implied, check)
			}
			if !check.Implied {
				n++
			}
		}
	}
	return implied, written
}

// recorder describes one step.
type recorder struct {
	step scenario.Step
	// steps are those so far, and names has the name of every object that they sent.
	steps []scenario.Step
	names map[string]bool
	// views has an entry for each outcome.
	views      []view
	wary       bool
	unrecorded []string
}

// view is the clusters before and after the step, in one outcome.
type view struct{ before, seen *result.Observation }

func newRecorder(s *scenario.Scenario, step int, evidence Evidence) *recorder {
	r := &recorder{step: s.Steps[step], steps: s.Steps[:step+1], names: map[string]bool{}, wary: evidence.Wary}
	for _, steps := range slices.Concat(evidence.Judged, evidence.Others) {
		if step >= len(steps) || steps[step].Observation == nil {
			continue
		}
		v := view{seen: &result.Observation{}}
		for _, taken := range steps[:step+1] {
			v.before, v.seen = v.seen, taken.Observation
			for _, request := range v.seen.Requests {
				r.names[request.Object.Name] = true
			}
		}
		r.views = append(r.views, v)
	}
	return r
}

func (r *recorder) notes(source result.Position) (notes []result.Note) {
	for _, why := range slices.Compact(slices.Sorted(slices.Values(r.unrecorded))) {
		notes = append(notes, result.Note{Source: source, Message: why})
	}
	return notes
}

// first is the outcome that proposes what is the same in most: the requests and their answers.
func (r *recorder) first() *result.Observation { return r.views[0].seen }

func (r *recorder) fresh() []scenario.Expectation {
	expect := slices.Concat(r.refusals(), r.blockedDrain(), r.landed(true))
	if len(expect) == 0 {
		expect = r.landed(false)
	}
	if len(expect) == 0 {
		expect = r.admissions(func(request result.Request) bool { return request.Verdict == result.Admitted })
	}
	return expect
}

// landed describes where things landed: all of them, or those that the step sent or changed.
func (r *recorder) landed(onlyNews bool) []scenario.Expectation {
	return slices.Concat(r.propagations(onlyNews), r.workloads(onlyNews))
}

func (r *recorder) revise(implied, written []result.Check) ([]scenario.Expectation, error) {
	var added []scenario.Expectation
	for _, check := range implied {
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
	return fmt.Errorf("%s (%s) fails in a way that no new value mends for every outcome: %s", check.Subject, check.Source, complaint(check))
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
		return r.ifHolds(check.Focus.Object, &flipped)
	}
	return nil
}

func failedOn(check result.Check, fields ...string) bool {
	return slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool { return slices.Contains(fields, m.Field) })
}

// judge checks an expectation whose only reference is to the subject. The check has the mismatches of all outcomes.
func (r *recorder) judge(subject result.ObjectID, e scenario.Expectation) (all result.Check) {
	step := r.step
	step.Expect = []scenario.Expectation{e}
	in := judge.Input{Step: &step, Referents: map[judge.Reference]judge.Referent{}}
	for _, reference := range judge.References(step) {
		in.Referents[reference] = judge.Referent{ID: subject, Existed: true}
	}
	for _, v := range r.views {
		in.Observation = v.seen
		// A check that has no verdict says so itself.
		check, _ := judge.Expectation(in, e)
		all.Mismatches, all.Skipped = append(all.Mismatches, check.Mismatches...), cmp.Or(all.Skipped, check.Skipped)
	}
	return all
}

func (r *recorder) holds(subject result.ObjectID, e scenario.Expectation) bool {
	check := r.judge(subject, e)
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
	return slices.ContainsFunc(r.first().Requests, func(request result.Request) bool { return request.Object == id })
}

// isMisspelt reports whether a policy or an object is named that no step has sent.
func (r *recorder) isMisspelt(written string) bool {
	name := lastName(written)
	return !slices.Contains([]string{"", "PodSecurity", "LimitRange"}, name) && !r.names[name]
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
