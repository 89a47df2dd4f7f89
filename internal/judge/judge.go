// Package judge decides whether expectations hold on an observation. Its functions are pure, and
// never pass on an empty selection, a typo or missing evidence.
package judge

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Input is one step and all that is known once it has settled.
type Input struct {
	Step        *scenario.Step
	Observation *result.Observation
	// Referents has an entry for each of the step's [References].
	Referents map[Reference]Referent
	// Policies has the name of every policy that the scenario has applied. It may be nil.
	Policies map[string]bool
	// DrainedLabels has the labels of each node as the step's drain found it. An upgrade removes the nodes.
	DrainedLabels map[string]map[string]string
	// Assume is what the topology assumes, and so is not worth advising.
	Assume []clusters.Assumption
}

// MissingEvidenceError means that there is no verdict, as the observation lacks what it takes.
type MissingEvidenceError struct {
	Source  result.Position
	Message string
}

func (e *MissingEvidenceError) Error() string { return located(e.Source, e.Message) }

// BadInputError is a mistake in an expectation that only the running clusters could reveal.
type BadInputError struct {
	Source  result.Position
	Message string
}

func (e *BadInputError) Error() string { return located(e.Source, e.Message) }

func located(source result.Position, message string) string {
	if source.File == "" {
		return message
	}
	return source.String() + ": " + message
}

// Step returns a failed check for each refused request and blocked drain that the step does not
// expect, and then one check for each expectation.
//
// The checks come with an error too: one that has no verdict is marked as skipped. Bad input is
// always an error. Missing evidence is one only if no check failed, so that it hides no failure.
func Step(in Input) ([]result.Check, error) {
	checks := append(byCause(in, unexpectedRefusals(in)), unexpectedBlock(in)...)
	for i := range checks {
		checks[i].Implied = true
	}
	var badInput, missing error
	for _, expectation := range in.Step.Expect {
		check, err := Expectation(in, expectation)
		checks = append(checks, check)
		if _, ok := errors.AsType[*MissingEvidenceError](err); ok {
			missing = cmp.Or(missing, err)
		} else {
			badInput = cmp.Or(badInput, err)
		}
	}
	if (result.Step{Checks: checks}).Failed() {
		return checks, badInput
	}
	return checks, cmp.Or(badInput, missing)
}

// Expectation judges one expectation. The error is a [*BadInputError] or a
// [*MissingEvidenceError]; a check with a mismatch has failed whatever evidence is missing.
func Expectation(in Input, expectation scenario.Expectation) (result.Check, error) {
	j := newJudgement(in, expectation)
	var err error
	switch e := expectation.(type) {
	case *scenario.ExpectPods:
		err = j.pods(e)
	case *scenario.ExpectAdmission:
		err = j.admission(e)
	case *scenario.ExpectPropagation:
		err = j.propagation(e)
	case *scenario.ExpectCaptures:
		err = j.captures(e)
	case *scenario.ExpectObject:
		err = j.object(e)
	case *scenario.ExpectReport:
		err = j.report(e)
	case *scenario.ExpectDrain:
		j.drain(e)
	default:
		err = j.badInput("", "unknown kind of expectation %T", e)
	}
	if err == nil && j.missing != nil && !j.check.Failed() {
		err = j.missing
	}
	if err != nil && !j.check.Failed() {
		j.check.Skipped = err.Error()
	} else if !j.check.Failed() {
		j.check.Held = held(expectation, j.check.Focus.Object)
	}
	advise(in, j.check)
	return j.check, err
}

// Evidence is what must be gathered, beyond the plain state of the clusters, to judge some steps.
type Evidence struct {
	// Eligible is the nodes that passed the filters, for every Pod from the first step on.
	Eligible bool
	// RuledOut is the nodes that each cause rules out, for Pending Pods.
	RuledOut bool
	// Reports is Kyverno's PolicyReports.
	Reports bool
	// Objects is the stored form of the objects that expectations name.
	Objects bool
}

// Needs says what evidence the steps' expectations take.
func Needs(steps ...scenario.Step) Evidence {
	var needs Evidence
	for _, step := range steps {
		for _, expectation := range step.Expect {
			switch e := expectation.(type) {
			case *scenario.ExpectPods:
				needs.Eligible = needs.Eligible || e.Eligible != nil
				for _, because := range e.Because {
					needs.RuledOut = needs.RuledOut || because.Nodes != nil
				}
			case *scenario.ExpectReport:
				needs.Reports = true
			case *scenario.ExpectObject:
				needs.Objects = true
			}
		}
	}
	return needs
}

// judgement is one check in the making.
type judgement struct {
	Input
	base    *scenario.Base
	cluster string
	check   result.Check
	missing *MissingEvidenceError
}

func newJudgement(in Input, expectation scenario.Expectation) *judgement {
	base := expectation.Common()
	return &judgement{
		Input:   in,
		base:    base,
		cluster: cmp.Or(base.Cluster, in.Step.Cluster),
		check:   result.Check{Source: base.Source},
	}
}

// source is the line of a field, or of the expectation if the field was left out.
func (j *judgement) source(field string) result.Position {
	return result.Position{File: j.base.Source.File, Line: cmp.Or(j.base.Lines[field], j.base.Source.Line)}
}

func (j *judgement) fail(field, expected, actual, why string) {
	j.check.Mismatches = append(j.check.Mismatches, result.Mismatch{
		Field: field, Source: j.source(field), Expected: expected, Actual: actual, Why: why,
	})
}

func (j *judgement) lacks(field, message string) {
	if j.missing == nil {
		j.missing = &MissingEvidenceError{Source: j.source(field), Message: message}
	}
}

func (j *judgement) badInput(field, format string, args ...any) error {
	return &BadInputError{Source: j.source(field), Message: fmt.Sprintf(format, args...)}
}

// observed finds the cluster that the expectation is about.
func (j *judgement) observed() (*result.Cluster, error) {
	if cluster := j.Observation.Cluster(j.cluster); cluster != nil {
		return cluster, nil
	}
	return nil, j.noMember("cluster", j.cluster)
}

// subject is what begins an expectation about one object of one cluster.
func (j *judgement) subject(field string, ref scenario.Ref) (*result.Cluster, result.ObjectID, error) {
	j.check.Subject = field + ": " + ref.String() + inCluster(j.cluster)
	cluster, err := j.observed()
	if err != nil {
		return nil, result.ObjectID{}, err
	}
	j.check.Focus.Object, err = j.resolve(field, j.cluster, ref)
	return cluster, j.check.Focus.Object, err
}

func (j *judgement) members() []*result.Cluster {
	var members []*result.Cluster
	for i := range j.Observation.Clusters {
		if cluster := &j.Observation.Clusters[i]; cluster.Name != "" {
			members = append(members, cluster)
		}
	}
	return members
}

func (j *judgement) noMember(field, name string) error {
	var names []string
	for _, member := range j.members() {
		names = append(names, member.Name)
	}
	return j.badInput(field, "no member is named %q (members: %s)", name, list(names))
}
