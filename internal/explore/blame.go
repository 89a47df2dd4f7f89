package explore

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// Contrasts is how many further outcomes are worth trying for one that shows what a failure is down to.
const Contrasts = 3

// mostDecisive bounds the choices that a failure is put down to.
const mostDecisive = 5

// verdicts is the outcome without its observations, which are most of its size.
func (o Outcome) verdicts() Outcome {
	o.Steps = slices.Clone(o.Steps)
	for i := range o.Steps {
		o.Steps[i].Observation = nil
	}
	return o
}

// holds reports whether the outcome took a step, and a field that failed in another held there.
func (o Outcome) holds(step int, failed result.Check, field string) bool {
	return step < len(o.Steps) && !slices.ContainsFunc(o.Steps[step].Checks, func(check result.Check) bool {
		return check.Source == failed.Source && check.Subject == failed.Subject &&
			(check.Skipped != "" || slices.ContainsFunc(check.Mismatches, func(m result.Mismatch) bool { return m.Field == field }))
	})
}

// contrasts calls visit with each mismatch, and the outcomes in which its field holds.
func (o Outcome) contrasts(outcomes []Outcome, visit func(step int, mismatch *result.Mismatch, holding []Outcome)) {
	for step, taken := range o.Steps {
		for _, check := range taken.Checks {
			for i, mismatch := range check.Mismatches {
				holding := slices.DeleteFunc(slices.Clone(outcomes), func(other Outcome) bool { return !other.holds(step, check, mismatch.Field) })
				visit(step, &check.Mismatches[i], holding)
			}
		}
	}
}

// byChance reports whether every field that failed holds in some other outcome.
func byChance(failed Outcome, outcomes []Outcome) bool {
	all := true
	failed.contrasts(outcomes, func(_ int, _ *result.Mismatch, holding []Outcome) { all = all && len(holding) > 0 })
	return all
}

// blame marks each field that failed by chance, and the choices in which this outcome differs from
// the most similar one in which that field holds.
func (o Outcome) blame(outcomes []Outcome) {
	var decisive []int
	o.contrasts(outcomes, func(step int, mismatch *result.Mismatch, holding []Outcome) {
		mismatch.Tie = len(holding) > 0
		for _, other := range holding {
			if differing := o.differences(other, step); len(differing) > 0 && (decisive == nil || len(differing) < len(decisive)) {
				decisive = differing
			}
		}
	})
	choices := o.choices()
	for _, at := range decisive[:min(len(decisive), mostDecisive)] {
		choices[at].Decisive = true
	}
}

// differences lists the first choice at which two outcomes part, and the later ones up to a step
// that the other did not make at all.
func (o Outcome) differences(other Outcome, step int) (differing []int) {
	unmatched := slices.Clone(other.made)
	for i, choice := range o.made {
		at := slices.IndexFunc(unmatched, choice.same)
		if choice.step <= step && (at < 0 || at > 0 && differing == nil) {
			differing = append(differing, i)
		}
		if at >= 0 {
			unmatched = slices.Delete(unmatched, at, at+1)
		}
	}
	return differing
}

// ByChance reports whether a field failed that holds in another outcome.
func (o Outcome) ByChance() bool {
	chance := false
	o.contrasts(nil, func(_ int, mismatch *result.Mismatch, _ []Outcome) { chance = chance || mismatch.Tie })
	return chance
}

// BlameLike marks the choices that were decisive in the outcome that this one repeats.
func (o Outcome) BlameLike(original Outcome) {
	theirs := original.choices()
	for i, choice := range o.choices() {
		at := slices.IndexFunc(original.made, o.made[i].same)
		choice.Decisive = at >= 0 && theirs[at].Decisive
	}
}

// choices has one for each that was made.
func (o Outcome) choices() (all []*result.Choice) {
	for _, step := range o.Steps {
		for i := range step.Choices {
			all = append(all, &step.Choices[i])
		}
	}
	return all
}

func (m made) same(other made) bool { return m.step == other.step && m.option == other.option }
