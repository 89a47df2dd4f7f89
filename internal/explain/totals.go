package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/workload"
)

// mostDecisive bounds the choices that an outcome's trouble is put down to.
const mostDecisive = 5

// outcome is one run of a plan's step.
type outcome struct {
	step  result.Step
	fates []fate
	// choices are the step's with no generated name in them, so that outcomes compare.
	choices []string
	// stopped are the workloads that do not run in full, and missing counts their Pods.
	stopped []result.WorkloadID
	missing int
}

// Answer turns the result of a plan, run through every outcome, into an explanation. Its step becomes the worst outcome.
func Answer(plan *scenario.Scenario, s *result.Scenario) error {
	reader := reader{objects: applied(plan), symmetry: explore.NewSymmetry(plan)}
	var outcomes []outcome
	for _, steps := range s.Runs {
		outcomes = append(outcomes, reader.outcomeOf(steps[0]))
	}
	e := &result.Explanation{Workloads: workloadTotals(outcomes)}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return b.missing - a.missing })
	worst := outcomes[0]
	worst.blame(outcomes, worst.stopped)
	shown := slices.Clone(worst.stopped)
	for _, other := range outcomes {
		fresh := slices.DeleteFunc(slices.Clone(other.stopped), func(id result.WorkloadID) bool { return slices.Contains(shown, id) })
		if len(fresh) > 0 {
			other.blame(outcomes, fresh)
			e.Others, shown = append(e.Others, other.step), append(shown, fresh...)
		}
	}
	var err error
	e.Policies = policyTotals(worst.step.Observation)
	e.Pools, err = poolTotals(plan.Topology, worst.step.Observation)
	s.Status, s.Steps, s.Explanation = result.Passed, []result.Step{worst.step}, e
	return err
}

func (r reader) outcomeOf(step result.Step) outcome {
	// A refusal is an answer here, and no failure.
	step.Checks, step.Choices = nil, slices.Clone(step.Choices)
	for i := range step.Choices {
		step.Choices[i].Decisive = false
	}
	asReports(step.Observation)
	o := outcome{step: step, fates: r.fates(step.Observation)}
	owners := map[string]string{}
	for _, cluster := range step.Observation.Clusters {
		for i := range cluster.Pods {
			owners[cluster.Pods[i].Name] = workload.Of(&cluster.Pods[i]).String()
		}
	}
	for _, choice := range step.Choices {
		words := strings.Fields(choice.Text)
		for i, word := range words {
			words[i] = cmp.Or(owners[word], word)
		}
		o.choices = append(o.choices, strings.Join(words, " "))
	}
	for _, f := range o.fates {
		if len(f.stops) > 0 {
			o.stopped, o.missing = append(o.stopped, f.id), o.missing+max(1, f.wanted-f.running)
		}
	}
	return o
}

// blame marks the choices in which the outcome differs from the nearest in which more of some workloads runs.
func (o outcome) blame(all []outcome, workloads []result.WorkloadID) {
	var nearest []int
	for _, other := range all {
		if !slices.ContainsFunc(workloads, func(id result.WorkloadID) bool { return other.running(id) > o.running(id) }) {
			continue
		}
		var differing []int
		for i, choice := range o.choices {
			if !slices.Contains(other.choices, choice) {
				differing = append(differing, i)
			}
		}
		if len(differing) > 0 && (nearest == nil || len(differing) < len(nearest)) {
			nearest = differing
		}
	}
	for _, i := range nearest[:min(len(nearest), mostDecisive)] {
		o.step.Choices[i].Decisive = true
	}
}

func (o outcome) running(id result.WorkloadID) int {
	for _, f := range o.fates {
		if f.id == id {
			return f.running
		}
	}
	return 0
}

// workloadTotals has first the workloads that something stops.
func workloadTotals(outcomes []outcome) []result.WorkloadTotal {
	var order []result.WorkloadID
	fates := map[result.WorkloadID][]fate{}
	for _, o := range outcomes {
		for _, f := range o.fates {
			if fates[f.id] == nil {
				order = append(order, f.id)
			}
			fates[f.id] = append(fates[f.id], f)
		}
	}
	totals := []result.WorkloadTotal{}
	for _, id := range order {
		totals = append(totals, totalOf(fates[id], len(outcomes)))
	}
	slices.SortStableFunc(totals, func(a, b result.WorkloadTotal) int { return cmp.Compare(min(len(b.Stops), 1), min(len(a.Stops), 1)) })
	return totals
}

func totalOf(fates []fate, outcomes int) result.WorkloadTotal {
	span := func(number func(fate) int) result.Range {
		var values []int
		for _, f := range fates {
			values = append(values, number(f))
		}
		// Karmada need not send a workload to the same members in every outcome.
		if len(fates) < outcomes {
			values = append(values, 0)
		}
		return result.Range{Min: slices.Min(values), Max: slices.Max(values)}
	}
	total := result.WorkloadTotal{
		WorkloadID: fates[0].id, Remark: fates[0].remark,
		Running: span(func(f fate) int { return f.running }), ZoneCount: span(func(f fate) int { return len(f.zones) }),
	}
	if wanted := span(func(f fate) int { return f.wanted }); wanted.Min >= 0 {
		total.Wanted = &wanted
	}
	var stops []string
	times := map[string]int{}
	for _, f := range fates {
		total.Zones, stops = sorted(append(total.Zones, f.possible...)), append(stops, f.stops...)
		for _, stop := range f.stops {
			times[stop]++
		}
	}
	for _, stop := range sorted(stops) {
		total.Stops = append(total.Stops, result.Stop{Text: stop, Sometimes: times[stop] < outcomes})
	}
	return total
}

func sorted(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
