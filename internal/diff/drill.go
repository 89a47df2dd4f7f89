package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/drill"
	"github.com/landfall/landfall/internal/run"
)

// Drill runs the drills on both sides of each scenario, and adds the findings that differ.
func (p *Plan) Drill(ctx context.Context, scenarios []*scenario.Scenario, options drill.Options, found *result.Diff) (err error) {
	var runners pair[*run.Runner]
	for i, side := range p.sides {
		settings := side.Options
		settings.Thorough, settings.Causes = false, false
		runners[i], err = run.NewRunner(settings)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, runners[i].Close()) }()
	}
	for _, s := range scenarios {
		editions := both(p.sides, func(side *Side) *scenario.Scenario { return side.scenarios[s.Name] })
		alike := p.sides[from].programs[s.Name] == p.sides[to].programs[s.Name] && sameInput(editions[from], editions[to])
		if alike || s.Driver != nil || slices.ContainsFunc(found.NotCompared, func(aside result.SetAside) bool { return aside.Scenario == s.Name }) {
			continue
		}
		var runs pair[*result.Run]
		for i, runner := range runners {
			report, err := drill.Run(ctx, runner, editions[i], options)
			if err != nil {
				return err
			}
			runs[i] = report.Run
		}
		compareDrills(s, runs, found)
	}
	return nil
}

func compareDrills(s *scenario.Scenario, runs pair[*result.Run], found *result.Diff) {
	for _, ran := range runs {
		// A side with no workload has no findings, which is no problem here.
		if start := ran.Scenarios[0]; start.Problem != nil && (len(ran.Drills.Workloads) > 0 || start.Status != result.BadInput) {
			aside := result.SetAside{Scenario: s.Name, Source: s.Source, Status: result.Errored, Reason: "its drills: " + start.Problem.Message}
			found.NotCompared = append(found.NotCompared, aside)
			return
		}
	}
	seen := map[string]bool{}
	for _, f := range slices.Concat(runs[to].Findings, runs[from].Findings) {
		sides := both(runs, func(ran *result.Run) result.Finding {
			if at := slices.IndexFunc(ran.Findings, func(other result.Finding) bool { return other.Key() == f.Key() }); at >= 0 {
				return ran.Findings[at]
			}
			return result.Finding{}
		})
		if seen[f.Key()] || sides[from].Severity == sides[to].Severity {
			continue
		}
		seen[f.Key()] = true
		worse, severity := from, result.Notice
		if sides[to].Severity.Weight() > sides[from].Severity.Weight() {
			worse, severity = to, breakingIf(sides[to].Severity.Weight() >= result.Blocked.Weight())
		}
		why := fmt.Sprintf("%s, with %s: %s", f.Workload, sides[worse].Target, sides[worse].Why)
		sampled := slices.ContainsFunc(runs[1-worse].Drills.Ran, func(ran result.Ran) bool { return ran.Drill == f.Drill && !ran.Outcomes.Complete })
		// What chance decides on one side may have been missed on the other. A new finding is real even so.
		if sampled && !sides[worse].Always {
			why += " (the other side was only sampled, and may have it too)"
			if worse == from {
				found.Notes = append(found.Notes, result.Note{Message: s.Name + ": the " + string(f.Drill) + " drill no longer finds " + why, Source: s.Source})
				continue
			}
		}
		values := both(sides, func(f result.Finding) string { return cmp.Or(string(f.Severity), "no finding") })
		found.Changes = append(found.Changes, result.Change{
			Key: s.Name + ":drill:" + f.Key(), Scenario: s.Name, Source: cmp.Or(sides[to].Source, s.Source), Aspect: result.AspectDrill,
			Action: string(f.Drill), Severity: severity, From: values[from], To: values[to], Why: "the " + string(f.Drill) + " drill of " + why,
		})
	}
}

// AcceptFindings marks the findings that the file lists, having first written them all into it if
// extend is set. Each is a change from no finding to its severity.
func (f *AcceptFile) AcceptFindings(ran *result.Run, extend bool) (err error) {
	var changes result.Diff
	for _, finding := range ran.Findings {
		changes.Changes = append(changes.Changes, result.Change{Key: finding.Key(), From: "no finding", To: string(finding.Severity)})
	}
	if extend {
		err = f.Extend(&changes)
	}
	// A shard cannot tell that an entry is no longer needed.
	var drills []*scenario.Scenario
	for _, drill := range ran.Drills.Ran {
		if ran.Shard == nil {
			drills = append(drills, &scenario.Scenario{Name: string(drill.Drill)})
		}
	}
	f.Apply(&changes, drills)
	for i, finding := range ran.Findings {
		// It covers what is milder, which is all that a shard may see.
		ran.Findings[i].Accepted = changes.Changes[i].Accepted || slices.ContainsFunc(f.entries, func(entry acceptance) bool {
			return entry.Key == finding.Key() && entry.To != nil && slices.Index(result.Harms(), result.Harm(*entry.To)) >= finding.Severity.Weight()
		})
	}
	ran.Drills.Notes = append(ran.Drills.Notes, changes.Notes...)
	return err
}
