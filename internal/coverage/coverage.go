// Package coverage is mutation testing for policies. It weakens one rule at a time, in memory, and
// reruns the scenarios that apply it to see whether any notices.
package coverage

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
)

// Options say how coverage is measured.
type Options struct {
	// Baseline is how the scenarios are run with nothing weakened. Its Parallel and budget hold for mutants too.
	Baseline run.Options
	// Progress, if set, hears how many mutants have a fate, one call at a time.
	Progress func(done, total int)
}

// Measure runs the scenarios, and then their mutants. If the scenarios do not all pass as they are,
// the result has no Coverage: a failure would say nothing about a mutant.
func Measure(ctx context.Context, runner *run.Runner, scenarios []*scenario.Scenario, options Options) (*result.Run, error) {
	measured, err := runner.Run(ctx, scenarios, options.Baseline)
	if err != nil || measured.ExitCode() != result.ExitOK {
		return measured, err
	}
	var passed []*scenario.Scenario
	var outcomes []result.Scenario
	for i, s := range scenarios {
		if outcome := measured.Scenarios[i*max(options.Baseline.Repeat, 1)]; outcome.Status == result.Passed {
			passed, outcomes = append(passed, s), append(outcomes, outcome)
		}
	}
	t := &tally{mutants: plan(passed, outcomes), trials: map[string]*trial{}, left: map[*mutant]int{}, progress: options.Progress}
	queue := t.queue(passed, outcomes)
	t.report()
	trials := run.Options{
		Parallel: options.Baseline.Parallel, Outcomes: options.Baseline.Outcomes, Exhaustive: options.Baseline.Exhaustive,
		NoBlame: true, Brief: true, Skip: t.isDecided, Finished: t.note,
	}
	if _, err := runner.Run(ctx, queue, trials); err != nil {
		return nil, err
	}
	measured.Duration, measured.Interrupted = time.Since(measured.Started), ctx.Err() != nil
	// A figure from some of the mutants could be taken for that of all.
	if !measured.Interrupted {
		measured.Coverage = &result.Coverage{}
		for _, m := range t.mutants {
			measured.Coverage.Mutants = append(measured.Coverage.Mutants, m.Mutant)
		}
	}
	return measured, nil
}

// tally gathers the fates of mutants from the outcomes of their trials.
type tally struct {
	mutants  []*mutant
	trials   map[string]*trial
	progress func(done, total int)

	mu sync.Mutex
	// left counts the trials that could still change a mutant's fate.
	left map[*mutant]int
	done int
}

// queue tries each mutant's quickest scenario first, and puts its trials far apart, so that
// parallel workers seldom start one that is about to be needless.
func (t *tally) queue(scenarios []*scenario.Scenario, outcomes []result.Scenario) []*scenario.Scenario {
	cost := map[*scenario.Scenario]time.Duration{}
	for i, s := range scenarios {
		for _, step := range outcomes[i].Steps {
			cost[s] += step.Duration
		}
	}
	var rounds [][]*scenario.Scenario
	for n, m := range t.mutants {
		t.left[m] = len(m.trials)
		slices.SortStableFunc(m.trials, func(a, b *trial) int { return cmp.Compare(cost[a.original], cost[b.original]) })
		for round, next := range m.trials {
			if round == len(rounds) {
				rounds = append(rounds, nil)
			}
			s := next.scenario(n + 1)
			t.trials[s.Name], rounds[round] = next, append(rounds[round], s)
		}
	}
	return slices.Concat(rounds...)
}

func (t *tally) isDecided(s *scenario.Scenario) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.left[t.trials[s.Name].mutant] == 0
}

func (t *tally) note(outcome result.Scenario) {
	t.mu.Lock()
	defer t.mu.Unlock()
	finished := t.trials[outcome.Name]
	m := finished.mutant
	if t.left[m] == 0 {
		return
	}
	t.left[m]--
	fate, reason := finished.fate(outcome)
	switch fate {
	case result.MutantCaught:
		m.CaughtBy, t.left[m] = finished.original.Name, 0
	case result.MutantErrored:
		t.left[m] = 0
	default:
	}
	// A mutant that was valid in one scenario, and went unnoticed there, is a gap.
	if fate != result.MutantInvalid || m.Fate == "" {
		m.Fate, m.Reason = fate, reason
	}
	if t.left[m] == 0 {
		t.done++
		t.report()
	}
}

func (t *tally) report() {
	if t.progress != nil {
		t.progress(t.done, len(t.mutants))
	}
}
