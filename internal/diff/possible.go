package diff

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// Possible is what can happen in a scenario. Its zero value has no outcome.
//
// A search tries one of several interchangeable nodes, so what depends on the neighbors of a Pod is
// kept as counts, which a swap of such nodes leaves alone.
type Possible struct{ steps []*possibleStep }

// possibleStep is the state after one step, over all outcomes.
type possibleStep struct {
	action   string
	source   result.Position
	outcomes int
	// writes has the keys of answers, in order.
	writes    []write
	answers   map[write]*answers
	reaches   map[result.ObjectID]*reach
	workloads map[subject]*fate
	drains    map[subject]*drain
	// mutated has what overrides and policies changed after admission.
	reports, mutated map[subject][]string
	failures         []result.Check
}

// span is the least and the most of a number.
type span struct {
	least, most int
	seen        bool
}

func (s *span) add(n int) {
	if !s.seen {
		*s = span{n, n, true}
	}
	s.least, s.most = min(s.least, n), max(s.most, n)
}

func (s span) String() string {
	if s.least == s.most {
		return fmt.Sprint(s.most)
	}
	return fmt.Sprintf("%d..%d", s.least, s.most)
}

// entry returns the value of a key, which it makes if there is none.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

// Add takes in one outcome, as far as it was observed.
func (p *Possible) Add(steps []result.Step) {
	names, before := newAliases(), &result.Observation{}
	for i, step := range steps {
		seen := step.Observation
		if seen == nil || len(seen.Clusters) == 0 {
			return
		}
		if i == len(p.steps) {
			p.steps = append(p.steps, &possibleStep{
				action: step.Action, source: step.Source, answers: map[write]*answers{}, reaches: map[result.ObjectID]*reach{},
				workloads: map[subject]*fate{}, drains: map[subject]*drain{}, reports: map[subject][]string{},
				mutated: map[subject][]string{},
			})
		}
		s := p.steps[i]
		s.outcomes++
		s.addRequests(seen.Requests, names)
		for _, propagation := range seen.Propagations {
			entry(s.reaches, names.of(propagation.Object)).add(propagation)
		}
		s.addWorkloads(seen, before, names)
		for _, cluster := range seen.Clusters {
			s.addReports(&cluster, names)
			for _, m := range cluster.Mutated {
				about := subject{cluster.Name, names.of(m.Object)}
				s.mutated[about] = union(s.mutated[about], mutationsOf(m.Mutations)...)
			}
		}
		s.addDrain(seen.Drain)
		for _, check := range step.Checks {
			check.Focus = result.Focus{Object: names.of(check.Focus.Object)}
			if check.Failed() && !s.fails(check) {
				s.failures = append(s.failures, check)
			}
		}
		before = seen
	}
}

// fails reports whether the same check fails in some outcome. The line of an implied one is a fixture's, which may have moved.
func (s *possibleStep) fails(check result.Check) bool {
	return slices.ContainsFunc(s.failures, func(other result.Check) bool {
		if check.Implied {
			return other.Implied && other.Focus.Object == check.Focus.Object
		}
		return other.Source == check.Source && other.Subject == check.Subject
	})
}
