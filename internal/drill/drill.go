// Package drill puts workloads through the loss of a node, a zone or a member, an upgrade, a rollout
// and a peak, and says what each would do to them.
package drill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/locate"
	"github.com/landfall/landfall/internal/run"
)

// work is the default budget: the runs of all drills together, times the Pods and nodes of each.
const work = 2000

// Options say which drills are run, and how far.
type Options struct {
	// Only is empty for all.
	Only   []result.Drill
	FailOn result.Harm
	// Outcomes is the most layouts, and the most outcomes of each drill of each. Zero picks by size.
	Outcomes int
	// Shard, if set, is the part of the targets to try.
	Shard *result.Shard
	// Progress, if set, hears what is about to be tried.
	Progress func(line string)
}

// Report is what came of the drills.
type Report struct {
	*result.Run
	// trials has the one that each finding describes, by its key.
	trials map[string]described
}

// Run takes a scenario through its outcomes, and drills the layout that each ends in.
func Run(ctx context.Context, runner *run.Runner, s *scenario.Scenario, options Options) (*Report, error) {
	if !runner.Searches() {
		options.Outcomes = 1
	}
	d := &driller{
		Options: options, scenario: s, locator: locate.Locator{}, effects: map[uint64]effect{}, ran: map[result.Drill]*result.Ran{},
		findings: map[subject]*result.Finding{}, trials: map[string]described{}, broken: map[string]result.Broken{},
		workloads: map[string]bool{},
	}
	ran, err := runner.Run(ctx, []*scenario.Scenario{s}, run.Options{Every: true, PastFailures: true, Outcomes: options.Outcomes, Fork: d.drill})
	if err != nil {
		return nil, err
	}
	start := &ran.Scenarios[0]
	// A drill that the provider cannot run has shown nothing.
	if start.Status == result.Skipped {
		start.Status = result.Errored
	}
	start.Runs = nil
	ran.Shard, ran.Drills, ran.Findings = options.Shard, d.summary(start), d.sorted()
	if options.Shard != nil {
		options.Shard.Suite = fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprint(s.Name, options.Only, ran.Drills.Workloads)))
	}
	if start.Status == result.Passed && len(d.workloads) == 0 {
		start.Status, start.Problem = result.BadInput, &result.Problem{Message: "there is no workload to drill", Source: s.Source}
	}
	return &Report{Run: ran, trials: d.trials}, nil
}

// described is the trial and the workload of a finding.
type described struct {
	trial
	id result.ObjectID
}

// subject is what one finding is about.
type subject struct {
	drill    result.Drill
	workload string
}

// effect is what one trial does to each workload that it harms in some outcome.
type effect map[string]span

// span is the mildest and the worst weight of harm.
type span struct{ least, most int }

type driller struct {
	Options
	scenario *scenario.Scenario
	locator  locate.Locator
	// runs counts those of all drills, each by its cost.
	runs int
	// effects has that of each trial so far, by a key that is equal for trials that mirror each other.
	effects map[uint64]effect
	// sure has, for each layout, the worst harm that some trial does in all of its outcomes.
	sure      []map[subject]int
	ran       map[result.Drill]*result.Ran
	findings  map[subject]*result.Finding
	trials    map[string]described
	broken    map[string]result.Broken
	workloads map[string]bool
}

// drill tries every target on one layout.
func (d *driller) drill(ctx context.Context, fork *explore.Fork) error {
	start := layoutOf(fork)
	for id, w := range start.workloads {
		d.workloads[id.String()] = true
		if _, known := d.broken[id.String()]; w.isBroken() && !known {
			why, rule := w.shortfall()
			d.broken[id.String()] = result.Broken{Workload: id.String(), Wanted: w.wanted, Ready: w.ready, Why: why, Source: d.locate(id, rule)}
		}
	}
	trials := d.chosen(start.trials())
	// The first layout may take half of the budget, the second half of the rest, and so on.
	budget := work / max(start.size(), 1)
	share := (budget - d.runs) / max(2*len(trials), 1)
	sure, targets := map[subject]int{}, map[result.Drill]int{}
	for i, t := range trials {
		targets[t.drill]++
		if d.ran[t.drill] == nil {
			d.ran[t.drill] = &result.Ran{Drill: t.drill, Outcomes: result.Outcomes{Complete: true}}
		}
		d.ran[t.drill].Targets = max(d.ran[t.drill].Targets, targets[t.drill])
		key := fork.Symmetry.Key(start.marked(t))
		if d.effects[key] == nil {
			if d.Progress != nil {
				d.Progress(fmt.Sprintf("layout %d, drill %d of %d: %s %s", len(d.sure)+1, i+1, len(trials), t.drill, t.target))
			}
			found, err := d.try(ctx, fork, start, t, cmp.Or(d.Outcomes, max(share/t.cost(), 1)))
			if err != nil {
				return fmt.Errorf("in the %s drill of %s: %w", t.drill, t.target, err)
			}
			d.effects[key] = found
		}
		for workload, harm := range d.effects[key] {
			about := subject{t.drill, workload}
			sure[about] = max(sure[about], harm.least)
			if f := d.findings[about]; f.Severity.Weight() == harm.most && !slices.Contains(f.Targets, t.target) {
				f.Targets = append(f.Targets, t.target)
			}
		}
	}
	d.sure, fork.Last = append(d.sure, sure), d.Outcomes == 0 && d.runs >= budget
	return nil
}

func (d *driller) chosen(all []trial) (trials []trial) {
	all = slices.DeleteFunc(all, func(t trial) bool { return len(d.Only) > 0 && !slices.Contains(d.Only, t.drill) })
	for i, t := range all {
		if d.Shard == nil || i%d.Shard.Total == d.Shard.Index-1 {
			trials = append(trials, t)
		}
	}
	return trials
}

// try searches the outcomes of one trial, and keeps the findings that are worse than any so far.
func (d *driller) try(ctx context.Context, fork *explore.Fork, start *layout, t trial, most int) (effect, error) {
	harms := map[string][]int{}
	outcomes, err := fork.Search(ctx, t.step, most, func(ctx context.Context, e *engine.Engine, taken result.Step) error {
		var short []shortage
		for _, h := range harmsOf(start, t, taken.Observation) {
			f, about := &h.Finding, subject{t.drill, h.Workload}
			harms[f.Workload] = append(harms[f.Workload], f.Severity.Weight())
			known := cmp.Or(d.findings[about], &result.Finding{})
			if cmp.Or(f.Severity.Weight()-known.Severity.Weight(), f.Wanted-f.Ready-(known.Wanted-known.Ready)) <= 0 {
				continue
			}
			if f.Severity == known.Severity {
				f.Targets = known.Targets
			}
			f.Source = d.locate(h.id, h.rule)
			f.Before, f.After = around(h.id, start.observation, taken.Observation)
			d.findings[about], d.trials[f.Key()] = f, described{t, h.id}
			short = append(short, h.shortages(f)...)
		}
		return remedy(ctx, e, t, short)
	})
	d.runs += outcomes.Count * t.cost()
	total := &d.ran[t.drill].Outcomes
	total.Count, total.Complete = total.Count+outcomes.Count, total.Complete && outcomes.Complete
	found := effect{}
	for workload, weights := range harms {
		// An outcome that does no harm has no weight among these.
		if len(weights) < outcomes.Count {
			weights = append(weights, 0)
		}
		found[workload] = span{least: slices.Min(weights), most: slices.Max(weights)}
	}
	return found, err
}

func (d *driller) sorted() []result.Finding {
	findings := []result.Finding{}
	for about, f := range d.findings {
		f.Always = len(d.sure) > 0 && !slices.ContainsFunc(d.sure, func(sure map[subject]int) bool { return sure[about] < f.Severity.Weight() })
		f.Targets = slices.Compact(slices.Sorted(slices.Values(append(f.Targets, f.Target))))
		findings = append(findings, *f)
	}
	result.SortFindings(findings)
	return findings
}

func (d *driller) summary(start *result.Scenario) *result.Drills {
	drills := &result.Drills{FailOn: cmp.Or(d.FailOn, result.Blocked), Workloads: slices.Sorted(maps.Keys(d.workloads))}
	for _, name := range slices.Sorted(maps.Keys(d.broken)) {
		drills.Broken = append(drills.Broken, d.broken[name])
	}
	for _, drill := range result.AllDrills() {
		switch ran := d.ran[drill]; {
		case ran != nil:
			ran.Outcomes.Complete = ran.Outcomes.Complete && start.Outcomes.Complete
			drills.Ran = append(drills.Ran, *ran)
		case start.Problem != nil || d.Shard != nil:
		case slices.Contains(d.Only, drill) || len(d.Only) == 0 && drill == result.DrillZone:
			drills.Notes = append(drills.Notes, result.Note{Message: fmt.Sprintf("the %s drill did not run: %s", drill, lacking[drill])})
		}
	}
	return drills
}

var lacking = map[result.Drill]string{
	result.DrillNode:    "there is no node",
	result.DrillZone:    "no node has the label topology.kubernetes.io/zone",
	result.DrillMember:  "the topology has no members",
	result.DrillUpgrade: "there is no node",
	result.DrillRollout: "no workload has a rollout",
	result.DrillPeak:    "no workload has an autoscaler",
}
