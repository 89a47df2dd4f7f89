// Package explore is the one owner of chance. It takes a scenario through every outcome that real
// clusters could reach, up to symmetry and within a budget, and has each one judged.
package explore

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
)

// Options say how far a search goes.
type Options struct {
	// Outcomes is the most runs. Zero picks by the size of the scenario.
	Outcomes int
	// Quick makes that pick an eighth as large, for someone who waits for an answer.
	Quick bool
	// Every goes on after an outcome has failed, and keeps each in [result.Scenario.Runs].
	Every bool
	// PastFailures goes on to the next step after one has failed.
	PastFailures bool
	// PastBadInput turns bad input that only the clusters reveal into a failed check of the field
	// [result.InputField], and observes the step all the same. On one side of a comparison, an
	// object that a step names may never have come to exist.
	PastBadInput bool
	// Contrasts is how many further outcomes are tried after a failure, for one in which the failed
	// fields hold. That shows which choices the failure is down to.
	Contrasts int
	// Peers, if set, returns scenarios whose outcomes are to be compared with this one's. Nodes that
	// any of them tells apart are then kept apart.
	Peers func(*scenario.Scenario) []*scenario.Scenario
	// Fork, if set, is called at the end of each outcome that took every step. It needs Every.
	Fork func(context.Context, *Fork) error
}

// Clusters returns an engine with no trace of earlier use. Each call may take back the last one's.
type Clusters func(context.Context) (*engine.Engine, error)

// Exploration is what a search found.
type Exploration struct {
	Outcomes result.Outcomes
	// Shown is the first outcome that failed or had no verdict, or else the first that a report would warn of, or else the first of all.
	Shown Outcome
	// Runs has the steps of every outcome, under [Options.Every].
	Runs [][]result.Step
	// Current is set if the clusters are still as Shown left them.
	Current bool
	// Assumed has the assumptions that made a difference in any outcome.
	Assumed []result.Assumption
}

// Outcome is one run of a scenario.
type Outcome struct {
	Steps []result.Step
	// Number counts from 1.
	Number  int
	made    []made
	assumed []result.Assumption
}

// Failed reports whether any of its steps did.
func (o Outcome) Failed() bool { return slices.ContainsFunc(o.Steps, result.Step.Failed) }

// leavesPods reports whether a step ended with something that does not run, and that no check names.
func (o Outcome) leavesPods() bool {
	return slices.ContainsFunc(o.Steps, func(step result.Step) bool { return len(step.Unchecked()) > 0 })
}

// Scenario searches the outcomes of a scenario. With an error, Shown has the steps that led to it.
func Scenario(ctx context.Context, fresh Clusters, s *scenario.Scenario, options Options) (Exploration, error) {
	peers := []*scenario.Scenario{s}
	if options.Peers != nil {
		peers = append(peers, options.Peers(s)...)
	}
	search := newSearch(NewSymmetry(peers...))
	var found Exploration
	var outcomes []Outcome
	var latest stage
	budget, rendered := options.Outcomes, !slices.ContainsFunc(s.Steps, appliesChart)
	for w := search.next(); w != nil; w = search.next() {
		outcome, rehearsed, err := w.rehearse(ctx, latest)
		if !rehearsed && err == nil {
			outcome, err = w.perform(ctx, &latest, fresh, s.Steps, options)
		}
		// A chart is rendered for these clusters in the first run, and may then name more than its preview did.
		if !rendered && err == nil {
			rendered = true
			fuller := NewSymmetry(peers...)
			if !fuller.mentions.agree(search.symmetry.mentions, outcome.Steps) {
				search, latest = newSearch(fuller), stage{}
				continue
			}
		}
		found.Assumed = result.MergeAssumed(found.Assumed, outcome.assumed)
		warns := !options.Every && !rehearsed && len(outcome.Steps) == len(s.Steps) && outcome.leavesPods() && !found.Shown.leavesPods()
		shown := outcome.Number == 1 || !found.Shown.Failed() && (outcome.Failed() || err != nil || warns)
		found.Current = shown || found.Current && rehearsed
		if shown {
			found.Shown = outcome
		}
		if err != nil {
			found.Outcomes = result.Outcomes{Count: search.runs}
			return found, err
		}
		if options.Every {
			found.Runs = append(found.Runs, outcome.Steps)
		}
		outcomes = append(outcomes, outcome.verdicts())
		if budget == 0 {
			budget = budgetFor(outcome, timersOf(w.engine, s.Steps[:len(outcome.Steps)]), options.Quick)
		}
		if options.Fork != nil && len(outcome.Steps) == len(s.Steps) {
			fork := &Fork{Outcome: outcome, Symmetry: search.symmetry, Engine: w.engine, scenario: s, options: options, fresh: fresh}
			err := options.Fork(ctx, fork)
			found.Current, found.Outcomes = false, result.Outcomes{Count: search.runs}
			if err != nil {
				return found, err
			}
			if fork.Last {
				break
			}
		}
		decided := found.Shown.Failed() && !options.Every
		if search.runs >= budget || decided && (search.runs >= found.Shown.Number+options.Contrasts || byChance(found.Shown, outcomes)) {
			break
		}
	}
	found.Outcomes = search.outcomes()
	found.Shown.blame(outcomes)
	return found, latest.End(ctx)
}

func appliesChart(step scenario.Step) bool {
	apply, _ := step.Action.(scenario.Apply)
	return slices.ContainsFunc(apply.Objects, func(object scenario.Object) bool { return object.Chart != nil })
}

// Replay takes the steps again with an outcome's choices, as far as these clusters offer them.
func Replay(ctx context.Context, fresh Clusters, s *scenario.Scenario, outcome Outcome, options Options) (Exploration, error) {
	search := newSearch(NewSymmetry(s))
	w := search.next()
	w.loose = outcome.made
	e, err := fresh(ctx)
	if err != nil {
		return Exploration{}, err
	}
	again, err := w.run(ctx, e, s.Steps, options)
	return Exploration{Outcomes: search.outcomes(), Shown: again, Current: true, Assumed: again.assumed}, err
}

func (w *walk) run(ctx context.Context, e *engine.Engine, steps []scenario.Step, options Options) (Outcome, error) {
	outcome := Outcome{Number: w.number}
	w.engine = e
	if err := e.Steer(ctx, w); err != nil {
		return outcome, err
	}
	defer w.end()
	e.Foresee(steps)
	for i, step := range steps {
		w.step = i
		taken, err := Step(ctx, e, step)
		if input, ok := errors.AsType[*engine.InputError](err); ok && options.PastBadInput {
			taken, err = observeAnyway(ctx, e, taken, input)
		}
		for _, choice := range w.made[len(outcome.made):] {
			taken.Choices = append(taken.Choices, result.Choice{Text: choice.text})
		}
		outcome.Steps, outcome.made, outcome.assumed = append(outcome.Steps, taken), w.made, e.Assumed()
		if err != nil || taken.Failed() && !options.PastFailures || w.known {
			return outcome, err
		}
	}
	return outcome, nil
}

func observeAnyway(ctx context.Context, e *engine.Engine, taken result.Step, input *engine.InputError) (result.Step, error) {
	taken.Checks = append(taken.Checks, result.Check{Subject: taken.Action, Source: input.Source, Mismatches: []result.Mismatch{
		{Field: result.InputField, Source: input.Source, Expected: "a step that can be taken", Actual: input.Message},
	}})
	if taken.Observation != nil {
		return taken, nil
	}
	idle, err := Step(ctx, e, scenario.Step{Source: taken.Source})
	taken.Observation = idle.Observation
	return taken, err
}
