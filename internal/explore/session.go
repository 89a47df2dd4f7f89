package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/writes"
)

// Session is a scenario whose steps come one at a time, on live clusters that other clients use
// too. Those take the first outcome, and spare clusters any other. It is not safe for concurrent use.
type Session struct {
	Live     *engine.Engine
	Recorder *writes.Recorder
	Spare    Spare
	// Outcomes and Exhaustive are those of [engine.Options].
	Outcomes   int
	Exhaustive bool
	// Gap says why the events are not all that has happened to the live clusters.
	Gap error

	events []event
	memory memory
	// latest is the event of the step that expectations are about.
	latest int
	// pods is what the live clusters had when they were last steered.
	pods podCensus
	// unsteered is set once the live clusters may have made a choice by themselves, and drifted
	// while no event accounts for that.
	unsteered, drifted bool
}

// Spare is where the other outcomes are tried.
type Spare struct {
	Fresh Clusters
	// End gives the clusters back after a search, with the error that they last gave.
	End func(error)
	// Simulated is set if they are of another provider than the live ones.
	Simulated bool
}

// event is a step, another client's write, or a further look at the latest step.
type event struct {
	// step has only expectations, unless acts is set.
	step  scenario.Step
	acts  bool
	write *writes.Write
	// What follows is how it went on the live clusters. refused has the subject of each refusal and blocked drain.
	refused  []string
	badInput bool
	choices  []clusters.Choice
}

// Step takes a step on the live clusters, and judges that one outcome.
func (s *Session) Step(ctx context.Context, step scenario.Step) (taken result.Step, err error) {
	next := &event{step: step, acts: true}
	err = s.call(ctx, next, func() error {
		taken, err = Step(ctx, s.Live, step)
		if taken.Observation != nil {
			next.refused = subjectsOf(unasked(judge.Input{Step: &step, Observation: taken.Observation}))
			s.latest = len(s.events)
		}
		return err
	})
	if _, waited := step.Action.(scenario.Wait); waited && err == nil {
		// Timers that fired early here fire during the wait in a replay.
		s.drifted = false
	}
	return taken, err
}

// unasked has a failed check for each refusal and blocked drain, whatever the step expects.
func unasked(in judge.Input) []result.Check {
	step := *in.Step
	step.Expect, in.Step = nil, &step
	checks, _ := judge.Step(in) // only an expectation can be without a verdict
	return checks
}

func subjectsOf(checks []result.Check) (subjects []string) {
	for _, check := range checks {
		subjects = append(subjects, check.Subject)
	}
	return subjects
}

// Look lets the live clusters settle again, and judges that one outcome as a part of the latest
// step. The observation goes to check first, which may refuse the expectations.
func (s *Session) Look(ctx context.Context, expectations []scenario.Expectation, check func(judge.Input) error) (result.Step, error) {
	var taken result.Step
	err := s.call(ctx, &event{step: scenario.Step{Expect: expectations}}, func() error {
		in, err := s.Live.Observe(ctx, expectations)
		if err != nil {
			return err
		}
		if err := check(in); err != nil {
			return err
		}
		taken, err = Judge(ctx, s.Live, in)
		return err
	})
	return taken, err
}

// call steers the live clusters for as long as the work takes, and adds it to the events.
func (s *Session) call(ctx context.Context, next *event, work func() error) error {
	steering := &firstOption{}
	err := s.steer(ctx, steering)
	if err == nil {
		err = work()
		if hasNoVerdict(err) {
			// Part of the action may have been taken.
			next.badInput, next.step.Expect = true, nil
			err = cmp.Or(s.Live.CatchUp(ctx), err)
		}
	}
	if err != nil && !hasNoVerdict(err) {
		s.Gap = cmp.Or(s.Gap, errors.New("an earlier call was cut short, and a replay cannot stop at the same point"))
	}
	next.choices = steering.taken()
	s.add(*next)
	s.pods = censusOf(s.Live)
	if s.addWrites() {
		// Nothing says where among the choices they came.
		s.unsteered = true
		s.add(event{step: scenario.Step{Expect: next.step.Expect}})
	}
	return cmp.Or(err, s.Live.Steer(ctx, nil))
}

// hasNoVerdict is true of the errors that leave the clusters in order.
func hasNoVerdict(err error) bool {
	_, input := errors.AsType[*engine.InputError](err)
	_, evidence := errors.AsType[*judge.MissingEvidenceError](err)
	return input || evidence
}

// steer takes over the live clusters, and accounts for what they have done since the last call.
func (s *Session) steer(ctx context.Context, chooser clusters.Chooser) error {
	written := s.addWrites()
	if written {
		if err := s.Live.CatchUp(ctx); err != nil {
			return err
		}
	}
	if err := s.Live.Steer(ctx, chooser); err != nil {
		return err
	}
	// A controller's write may have come while they caught up.
	late := s.addWrites()
	chose := (written || s.pods != nil) && s.pods.mayHaveChosen(censusOf(s.Live))
	// Karmada's choices need not show in any Pod.
	s.unsteered = s.unsteered || chose || late || written && len(s.Live.Clusters()) > 1
	s.drifted = s.drifted || chose && !written && !late
	return nil
}

func (s *Session) addWrites() bool {
	written := s.Recorder.Take()
	for _, write := range written {
		s.events = append(s.events, event{write: write})
	}
	return len(written) > 0
}

// add lets a look take the place of one in which nothing happened, so that polling costs replays nothing.
func (s *Session) add(next event) {
	if last := len(s.events) - 1; last >= 0 && !next.acts {
		if past := s.events[last]; !past.acts && past.write == nil && len(past.choices) == 0 {
			s.events = s.events[:last]
		}
	}
	s.events = append(s.events, next)
}

// firstOption steers the live clusters. It keeps each choice for the search, which can tell the
// options apart only once it knows the expectations.
type firstOption struct {
	mu      sync.Mutex
	choices []clusters.Choice
}

// Choose implements [clusters.Chooser].
func (f *firstOption) Choose(choice clusters.Choice) int {
	if len(choice.Options) > 1 {
		text := choice.Describe(0)
		choice.Describe = func(int) string { return text }
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(choice.Options) > 1 || choice.Partial {
		f.choices = append(f.choices, choice)
	}
	return 0
}

func (f *firstOption) taken() []clusters.Choice {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.choices)
}
