package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/writes"
)

// Verdict is what a session's latest expectations come to in every outcome.
type Verdict struct {
	// Step is from the first outcome that failed, or else from the live clusters. It has the choices
	// of the earlier steps too.
	Step     result.Step
	Outcomes result.Outcomes
	// Contradicted is set if every outcome shows the opposite; see [judge.Contradicted].
	Contradicted bool
	// Doubt says why that is not known, though each outcome that was judged does.
	Doubt error
}

// Decisive has a line for each choice that a failed step is down to.
func Decisive(step result.Step) (lines []string) {
	for _, choice := range step.Choices {
		if choice.Decisive {
			lines = append(lines, "This happens when "+choice.Text)
		}
	}
	return lines
}

// unreplayableError is something that happened to the live clusters and cannot be made to happen again.
type unreplayableError struct{ error }

func (e unreplayableError) Error() string {
	return "there is no verdict, since a real cluster could have gone another way and that could not be tried: " + e.error.Error() +
		". Make each change with an action such as harness.Patch, name no generated Pod, and let timers run in harness.Wait. " +
		"Or set Options.Outcomes to 1, to judge these clusters alone"
}

// inquiry is the search for one verdict.
type inquiry struct {
	*Session
	// asked has the expectations that the verdict is about. Any further ones only account for refusals.
	asked  []scenario.Expectation
	search *search
	// extra is 1 if the live clusters' outcome is none of the search's runs.
	extra, budget int
	outcomes      []Outcome
	shown         Outcome
	contradicted  bool
}

// Verdict takes what [Session.Step] or [Session.Look] has just returned, and judges the same on every
// other outcome. Only the first so many of the expectations are asked about.
func (s *Session) Verdict(ctx context.Context, live result.Step, asked int) (Verdict, error) {
	if s.memory == nil {
		s.memory = memory{}
	}
	symmetry := NewSymmetry(s.text())
	q := &inquiry{Session: s, asked: s.events[len(s.events)-1].step.Expect[:asked], search: newSearch(symmetry)}
	first, followed := q.follow(q.trimmed(live))
	// With nothing left to chance there is no need to replay, so nothing can stand in the way.
	certain := followed && q.search.outcomes().Complete
	certain = certain && (!s.Spare.Simulated || s.obstacle() != nil)
	elsewhere := s.Spare.Simulated && !certain && s.Outcomes != 1
	if !followed || s.Spare.Simulated && !certain {
		q.search, q.extra = newSearch(symmetry), 1
	}
	q.budget = cmp.Or(s.Outcomes, max(budgetFor(first, 0, false), 1+q.extra))
	q.contradicted = q.contradicts(first)
	if elsewhere {
		// Real kubelets may hold what simulated ones never do, so the two are not compared for luck.
		q.extra = 0
	} else {
		q.shown, q.outcomes = first, []Outcome{first.verdicts()}
	}
	var problem error
	if !certain {
		problem = q.replayAll(ctx)
	}
	q.shown.blame(q.outcomes)
	found := Exploration{Shown: q.shown, Outcomes: q.search.outcomes()}
	found.Outcomes.Complete = found.Outcomes.Complete && q.search.runs > 0 && problem == nil
	found.Outcomes.Count += q.extra
	if elsewhere {
		found, _ = Reconcile(Exploration{Shown: first, Outcomes: result.Outcomes{Count: 1}}, found, problem)
		if _, unreplayable := errors.AsType[unreplayableError](problem); !unreplayable && ctx.Err() == nil {
			problem = nil
		}
	}
	return q.verdictOf(found, problem)
}

func (q *inquiry) verdictOf(found Exploration, problem error) (Verdict, error) {
	verdict := Verdict{Step: found.Shown.Steps[len(found.Shown.Steps)-1], Outcomes: found.Outcomes}
	if problem == nil && q.Exhaustive && !found.Outcomes.Complete {
		problem = fmt.Errorf("Options.Exhaustive: the %d outcomes that were tried agree, but there are more. "+
			"Raise Options.Outcomes, or make the test smaller", found.Outcomes.Count)
	}
	if !verdict.Step.Failed() {
		return verdict, problem
	}
	if q.contradicted {
		verdict.Contradicted, verdict.Doubt = problem == nil, problem
	}
	return verdict, nil
}

// text is the events as a scenario, for what they mention.
func (s *Session) text() *scenario.Scenario {
	whole := &scenario.Scenario{Topology: s.Live.Topology()}
	for i, past := range s.events {
		if past.write != nil {
			past.step.Action = scenario.Apply{Objects: []scenario.Object{{Unstructured: past.write.Text()}}}
		}
		if i < len(s.events)-1 {
			past.step.Expect = nil
		}
		whole.Steps = append(whole.Steps, past.step)
	}
	return whole
}

// obstacle is what is known beforehand to prevent a replay.
func (s *Session) obstacle() error {
	if s.drifted {
		return errors.New("some Pods came or went between two calls, through a timer or a write that was not recorded")
	}
	for _, past := range s.events {
		if past.write != nil && past.write.Obstacle() != nil {
			return past.write.Obstacle()
		}
	}
	return s.Gap
}

// follow gives the search the choices of the live clusters as its first run, and reports whether they are one.
func (q *inquiry) follow(live result.Step) (_ Outcome, followed bool) {
	w := q.search.next()
	followed = !q.unsteered && q.Gap == nil
	var steps []result.Step
	for i, past := range q.events {
		w.step = i
		for _, choice := range past.choices {
			// Choose comes first, so that every choice is in the outcome.
			followed = w.Choose(choice) == 0 && followed
		}
		taken := result.Step{Observation: &result.Observation{}}
		if i == len(q.events)-1 {
			taken = live
		} else if past.acts || past.write != nil {
			// The budget goes by the size of each step.
			taken.Observation = live.Observation
		}
		steps = append(steps, taken)
	}
	return outcomeOf(steps, w), followed
}

// outcomeOf gives all of a walk's choices to its last step, which is the only one that is shown.
func outcomeOf(steps []result.Step, w *walk) Outcome {
	last := &steps[len(steps)-1]
	for _, choice := range w.made {
		last.Choices = append(last.Choices, result.Choice{Text: choice.text})
	}
	return Outcome{Steps: steps, Number: w.number, made: w.made}
}

// trimmed leaves out the checks that were not asked for.
func (q *inquiry) trimmed(taken result.Step) result.Step {
	surplus := len(q.events[len(q.events)-1].step.Expect) - len(q.asked)
	taken.Checks = slices.Clone(taken.Checks[:max(len(taken.Checks)-surplus, 0)])
	return taken
}

// contradicts is also true of a run that ended early and left the verdict to another.
func (q *inquiry) contradicts(o Outcome) bool {
	if len(o.Steps) < len(q.events) {
		return !o.Failed()
	}
	return judge.Contradicted(o.Steps[len(o.Steps)-1], q.asked)
}

// decided is set once further outcomes can change neither the verdict nor what it is put down to.
// A contradiction is not enough, since NotTo has to find it in every outcome.
func (q *inquiry) decided() bool {
	return q.shown.Failed() && !q.contradicted && (byChance(q.shown, q.outcomes) || len(q.outcomes) >= q.shown.Number+Contrasts)
}

func (q *inquiry) replayAll(ctx context.Context) error {
	if obstacle := q.obstacle(); obstacle != nil && q.Outcomes != 1 {
		return unreplayableError{obstacle}
	}
	var broken error
	defer func() { q.Spare.End(broken) }()
	for q.search.runs+q.extra < q.budget && !q.decided() {
		w := q.search.next()
		if w == nil {
			break
		}
		outcome, err := q.replay(ctx, w)
		if _, refused := errors.AsType[*writes.ReplayError](err); refused {
			return unreplayableError{err}
		}
		if _, input := errors.AsType[*engine.InputError](err); input {
			return unreplayableError{fmt.Errorf("in another outcome, %w", err)}
		}
		if broken = err; broken != nil {
			return broken
		}
		outcome.Number = len(q.outcomes) + 1
		if outcome.Number == 1 || outcome.Failed() && !q.shown.Failed() {
			q.shown = outcome
		}
		q.outcomes, q.contradicted = append(q.outcomes, outcome.verdicts()), q.contradicted && q.contradicts(outcome)
	}
	return nil
}
