// Package result is the plain data that a run produces: observations, and verdicts on them. It
// imports nothing else of Landfall's, and its JSON form is the stored format of results.
package result

import (
	"fmt"
	"time"
)

// FormatVersion is the version of the JSON form of [Run].
const FormatVersion = 1

// Run is everything that one command found.
type Run struct {
	Format int `json:"format"`
	// Landfall is the version of the program that wrote this.
	Landfall string        `json:"landfall"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"durationNanos"`
	Shard    *Shard        `json:"shard,omitempty"`
	// Interrupted is set when the run was stopped before every scenario had a verdict.
	Interrupted bool       `json:"interrupted,omitempty"`
	Scenarios   []Scenario `json:"scenarios"`
	// Diff is set by a comparison of two sides, and Coverage by mutation testing.
	Diff     *Diff     `json:"diff,omitempty"`
	Coverage *Coverage `json:"coverage,omitempty"`
	// Drills and Findings are set by drills. The worst findings come first.
	Drills   *Drills   `json:"drills,omitempty"`
	Findings []Finding `json:"findings,omitzero"`
}

// Shard says which part of a suite a run covered. Index counts from 1.
type Shard struct {
	Index int `json:"index"`
	Total int `json:"total"`
	// Suite is a digest of the names of all scenarios before sharding: parts of one suite share it.
	Suite string `json:"suite"`
}

// Status is the outcome of a scenario.
type Status string

// The outcomes of a scenario.
const (
	Passed Status = "passed"
	// Failed means that an expectation or a step did not hold.
	Failed Status = "failed"
	// BadInput is a mistake in the scenario that only a running cluster could reveal.
	BadInput Status = "badInput"
	// Errored means that the environment broke or never settled, so there is no verdict.
	Errored Status = "errored"
	Skipped Status = "skipped"
)

// Scenario is one execution of one scenario.
type Scenario struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Source      Position          `json:"source,omitzero"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Repeat counts from 1 when the scenario is run more than once.
	Repeat   int           `json:"repeat,omitempty"`
	Platform Platform      `json:"platform,omitzero"`
	Status   Status        `json:"status"`
	Duration time.Duration `json:"durationNanos"`
	// Outcomes is zero in results that were stored before Landfall searched them.
	Outcomes Outcomes `json:"outcomes,omitzero"`
	// Steps holds the steps that ran, in the outcome that failed or else in the first.
	Steps []Step `json:"steps,omitempty"`
	// Runs has the steps of every outcome, if they were asked for. A run ends early once the rest
	// of it is the same as another's. They are not stored.
	Runs [][]Step `json:"-"`
	// Explanation is set by landfall explain, whose one step expects nothing.
	Explanation *Explanation `json:"explanation,omitempty"`
	// Problem says why the status is BadInput, Errored or Skipped.
	Problem *Problem `json:"problem,omitempty"`
	// Notes change no verdict: a skipped Helm hook, a deprecation warning.
	Notes []Note `json:"notes,omitempty"`
	// Assumed lists the topology's assumptions that made a difference.
	Assumed []Assumption `json:"assumed,omitempty"`
}

// Platform is what a scenario ran on, with resolved versions. What did not run is empty.
type Platform struct {
	Provider   string `json:"provider,omitempty"`
	Kubernetes string `json:"kubernetes,omitempty"`
	Kyverno    string `json:"kyverno,omitempty"`
	Karmada    string `json:"karmada,omitempty"`
}

// Problem explains a scenario that has no verdict.
type Problem struct {
	Message string   `json:"message"`
	Source  Position `json:"source,omitzero"`
	// Component names the program that died or stalled, and Log holds its last lines.
	Component string   `json:"component,omitempty"`
	Log       []string `json:"log,omitempty"`
}

// Note is a remark about a place in the input.
type Note struct {
	Message string   `json:"message"`
	Source  Position `json:"source,omitzero"`
}

// Step is one step that ran, and the verdicts on the one observation taken after it.
type Step struct {
	Name string `json:"name,omitempty"`
	// Action says what was done, such as "scale deployment/web to 6".
	Action      string        `json:"action,omitempty"`
	Source      Position      `json:"source,omitzero"`
	Duration    time.Duration `json:"durationNanos"`
	Checks      []Check       `json:"checks,omitempty"`
	Observation *Observation  `json:"observation,omitempty"`
	// Choices are those that were made during the step, in order.
	Choices []Choice `json:"choices,omitempty"`
}

// Check is the verdict on one expectation, or on something that a step takes for granted, such
// as its objects being admitted. It held if it has no mismatch and was not skipped.
type Check struct {
	// Subject is the expectation's first line, such as "pods: deployment/web".
	Subject    string     `json:"subject"`
	Source     Position   `json:"source,omitzero"`
	Mismatches []Mismatch `json:"mismatches,omitempty"`
	// Held lists, for a check that held, what the expectation asked for, such as "running: 3".
	Held []string `json:"held,omitempty"`
	// Skipped is the reason why there is no verdict.
	Skipped string `json:"skipped,omitempty"`
	Focus   Focus  `json:"focus,omitzero"`
	// Implied is set if the step takes it for granted, and no expectation states it.
	Implied bool `json:"implied,omitempty"`
}

// InputField is the field of a mismatch that stands for bad input, in a run that goes on past it.
const InputField = "input"

// Mismatch is one field of an expectation that did not hold.
type Mismatch struct {
	Field    string   `json:"field"`
	Source   Position `json:"source,omitzero"`
	Expected string   `json:"expected"`
	Actual   string   `json:"actual"`
	// Why gives the cause in the deciding program's own terms, or the fix.
	Why string `json:"why,omitempty"`
	// Tie is set when chance decides the field: it holds in some outcome, and not in another.
	Tie bool `json:"tie,omitempty"`
}

// Focus points a report at the part of the observation that explains a failed check.
type Focus struct {
	// Object is the workload, request or propagated object that the check is about.
	Object ObjectID `json:"object,omitzero"`
	Pods   []PodID  `json:"pods,omitempty"`
	// Refused are the objects that the check covers, and for which a controller is refused a request.
	Refused []WorkloadID `json:"refused,omitempty"`
	// LabelKeys are the node labels that the expectation mentions.
	LabelKeys []string `json:"labelKeys,omitempty"`
}

// WorkloadID names a workload within an observation.
type WorkloadID struct {
	Cluster string   `json:"cluster,omitempty"`
	Object  ObjectID `json:"object"`
}

// Position is a line of a file.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Failed reports whether the check has a mismatch.
func (c Check) Failed() bool { return len(c.Mismatches) > 0 }

// Failed reports whether any check of the step failed.
func (s Step) Failed() bool {
	for _, check := range s.Checks {
		if check.Failed() {
			return true
		}
	}
	return false
}
