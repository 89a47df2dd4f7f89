package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/locate"
)

// mutant is one rule weakened wherever it is applied.
type mutant struct {
	result.Mutant
	trials []*trial
}

// trial is one scenario with the mutant in it.
type trial struct {
	mutant   *mutant
	original *scenario.Scenario
	changes  []change
}

// change is a mutation of one object of one step.
type change struct {
	step, object int
	mutation
}

// plan lists the mutants of scenarios that passed with the given outcomes, in order of file and line.
func plan(scenarios []*scenario.Scenario, outcomes []result.Scenario) []*mutant {
	type key struct {
		object, rule      result.Position
		name, description string
		path              string
	}
	var mutants []*mutant
	known, places := map[key]*mutant{}, locate.Locator{}
	for n, s := range scenarios {
		for i, step := range s.Steps {
			apply, _ := step.Action.(scenario.Apply)
			for j, object := range apply.Objects {
				// The rules of an object that was refused never came into play.
				request, sent := requestFor(outcomes[n], i, object)
				if !sent || request.Verdict != result.Admitted {
					continue
				}
				for _, m := range mutationsOf(object.Unstructured) {
					at := places.Locate(object, m.at, s.Files)
					k := key{canonical(object.Source), canonical(at), object.GetName(), m.description, strings.Join(m.at, "\n")}
					if known[k] == nil {
						known[k] = &mutant{Mutant: result.Mutant{Source: at, Object: request.Object, Description: m.description}}
						mutants = append(mutants, known[k])
					}
					known[k].include(s, change{i, j, m})
				}
			}
		}
	}
	slices.SortStableFunc(mutants, func(a, b *mutant) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	})
	return mutants
}

func canonical(at result.Position) result.Position {
	return result.Position{File: identity(at.File), Line: at.Line}
}

func requestFor(outcome result.Scenario, step int, object scenario.Object) (result.Request, bool) {
	if step < len(outcome.Steps) && outcome.Steps[step].Observation != nil {
		for _, request := range outcome.Steps[step].Observation.Requests {
			if request.Source == object.Source && request.Object.Kind == object.GetKind() && request.Object.Name == object.GetName() {
				return request, true
			}
		}
	}
	return result.Request{}, false
}

func (m *mutant) include(s *scenario.Scenario, c change) {
	if len(m.trials) == 0 || m.trials[len(m.trials)-1].original != s {
		m.trials, m.Scenarios = append(m.trials, &trial{mutant: m, original: s}), append(m.Scenarios, s.Name)
	}
	last := m.trials[len(m.trials)-1]
	last.changes = append(last.changes, c)
}

func (t *trial) objectOf(c change) scenario.Object {
	apply, _ := t.original.Steps[c.step].Action.(scenario.Apply)
	return apply.Objects[c.object]
}

// scenario copies only what it changes. The number makes its name unique.
func (t *trial) scenario(number int) *scenario.Scenario {
	s := *t.original
	s.Name, s.Steps = fmt.Sprintf("%s (mutant %d)", s.Name, number), slices.Clone(s.Steps)
	for _, c := range t.changes {
		apply, _ := s.Steps[c.step].Action.(scenario.Apply)
		objects := slices.Clone(apply.Objects)
		objects[c.object].Unstructured = c.apply(objects[c.object].Unstructured)
		s.Steps[c.step].Action = scenario.Apply{Objects: objects}
	}
	return &s
}

// fate reads a trial's outcome.
func (t *trial) fate(outcome result.Scenario) (result.Fate, string) {
	for _, c := range t.changes {
		// Kyverno and Karmada check their own policies in a webhook, so there a denial means malformed.
		request, sent := requestFor(outcome, c.step, t.objectOf(c))
		isPolicy := strings.HasSuffix(request.Object.Group, "kyverno.io") || strings.HasSuffix(request.Object.Group, "karmada.io")
		if sent && (request.Verdict == result.Invalid || request.Verdict == result.Denied && isPolicy) {
			return result.MutantInvalid, request.Message
		}
	}
	switch outcome.Status {
	case result.Passed:
		return result.MutantSurvived, ""
	// The input was good in the baseline, so a step has lost an object that the rule made.
	case result.Failed, result.BadInput:
		return result.MutantCaught, ""
	default:
		return result.MutantErrored, t.original.Name + ": " + cmp.Or(outcome.Problem, &result.Problem{Message: string(outcome.Status)}).Message
	}
}
