package result

import (
	"cmp"
	"errors"
	"slices"
)

// Drill is one kind of trouble that workloads are put through.
type Drill string

// The drills.
const (
	DrillNode    Drill = "node"
	DrillZone    Drill = "zone"
	DrillMember  Drill = "member"
	DrillUpgrade Drill = "upgrade"
	DrillRollout Drill = "rollout"
	DrillPeak    Drill = "peak"
)

// AllDrills lists them in the order in which they run.
func AllDrills() []Drill {
	return []Drill{DrillNode, DrillZone, DrillMember, DrillUpgrade, DrillRollout, DrillPeak}
}

// Harm is the severity of a finding.
type Harm string

// The severities of findings, worst first.
const (
	// Down means that the workload has no ready Pod at some moment, unless that is a Restart.
	Down Harm = "down"
	// Blocked means that it keeps a drain from finishing, or that its rollout sticks.
	Blocked Harm = "blocked"
	// Degraded means that it ends with fewer ready Pods than it wants.
	Degraded Harm = "degraded"
	// Restart means that its only replica goes away and comes back.
	Restart Harm = "restart"
)

// Harms lists the severities, mildest first.
func Harms() []Harm { return []Harm{Restart, Degraded, Blocked, Down} }

// Weight is 0 for no harm, and rises with it. One that is not known weighs the most.
func (h Harm) Weight() int {
	if at := slices.Index(Harms(), h); at >= 0 || h == "" {
		return at + 1
	}
	return len(Harms())
}

// Finding is the worst that one drill does to one workload.
type Finding struct {
	Drill Drill `json:"drill"`
	// Target is the node, zone, member or workload of the outcome that is described.
	Target string `json:"target"`
	// Workload is a reference, such as deployment/web.
	Workload string `json:"workload"`
	Severity Harm   `json:"severity"`
	// Targets are all with which it was as severe.
	Targets []string `json:"targets"`
	// Always is set if some target had this effect in every outcome that was tried.
	Always bool `json:"always"`
	// Wanted is how many ready Pods it wants, Fewest how many it had at worst, and Ready at the end.
	Wanted int `json:"wanted"`
	Fewest int `json:"fewest"`
	Ready  int `json:"ready"`
	// Why is the cause in the programs' terms, and Source the rule or budget behind it.
	Why    string   `json:"why"`
	Source Position `json:"source,omitzero"`
	// Remedy is nodes that were added after the drill, and gave each of its Pods a place.
	Remedy   []MoreNodes `json:"remedy,omitempty"`
	Accepted bool        `json:"accepted,omitempty"`
	// Before and After are the clusters around the drill. Of a large one they have only what concerns the workload.
	Before *Observation `json:"before,omitempty"`
	After  *Observation `json:"after,omitempty"`
}

// Key names the finding in an accept file.
func (f *Finding) Key() string { return string(f.Drill) + ":" + f.Workload }

// MoreNodes is some more nodes like those of one entry of the topology.
type MoreNodes struct {
	Cluster string `json:"cluster,omitempty"`
	Pool    string `json:"pool"`
	Zone    string `json:"zone,omitempty"`
	Count   int    `json:"count"`
}

// Drills says what was drilled. What came of it is in [Run.Findings].
type Drills struct {
	Workloads []string `json:"workloads"`
	Ran       []Ran    `json:"ran"`
	// Broken are the workloads that lacked Pods before any drill. They fail the run.
	Broken []Broken `json:"broken,omitempty"`
	// FailOn is the mildest severity that fails the run.
	FailOn Harm   `json:"failOn"`
	Notes  []Note `json:"notes,omitempty"`
}

// Ran is how far one drill was taken. Its outcomes are complete if they cover every layout and target.
type Ran struct {
	Drill    Drill    `json:"drill"`
	Targets  int      `json:"targets"`
	Outcomes Outcomes `json:"outcomes"`
}

// Broken is a workload that has fewer ready Pods than it wants with nothing done to it.
type Broken struct {
	Workload string   `json:"workload"`
	Wanted   int      `json:"wanted"`
	Ready    int      `json:"ready"`
	Why      string   `json:"why"`
	Source   Position `json:"source,omitzero"`
}

// Fails reports whether a finding fails the run.
func (d *Drills) Fails(f Finding) bool {
	return !f.Accepted && f.Severity.Weight() >= d.FailOn.Weight()
}

// SortFindings puts the worst first.
func SortFindings(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Weight()-a.Severity.Weight(), cmp.Compare(a.Workload, b.Workload),
			slices.Index(AllDrills(), a.Drill)-slices.Index(AllDrills(), b.Drill))
	})
}

// addDrills takes in a shard, which has tried some of each drill's targets.
func (r *Run) addDrills(part *Run) error {
	if part.Drills == nil {
		return nil
	}
	if r.Drills == nil {
		r.Drills, r.Findings = &Drills{FailOn: part.Drills.FailOn}, []Finding{}
	}
	d := r.Drills
	if d.FailOn != part.Drills.FailOn {
		return errors.New("the results have different values of --fail-on")
	}
	d.Workloads, d.Notes = union(d.Workloads, part.Drills.Workloads), union(d.Notes, part.Drills.Notes)
	for _, broken := range part.Drills.Broken {
		if !slices.ContainsFunc(d.Broken, func(other Broken) bool { return other.Workload == broken.Workload }) {
			d.Broken = append(d.Broken, broken)
		}
	}
	for _, ran := range part.Drills.Ran {
		at := slices.IndexFunc(d.Ran, func(other Ran) bool { return other.Drill == ran.Drill })
		if at < 0 {
			d.Ran = append(d.Ran, ran)
			continue
		}
		sum := &d.Ran[at]
		sum.Targets += ran.Targets
		sum.Outcomes = Outcomes{Count: sum.Outcomes.Count + ran.Outcomes.Count, Complete: sum.Outcomes.Complete && ran.Outcomes.Complete}
	}
	for _, f := range part.Findings {
		at := slices.IndexFunc(r.Findings, func(other Finding) bool { return other.Key() == f.Key() })
		switch {
		case at < 0:
			r.Findings = append(r.Findings, f)
		case f.Severity.Weight() > r.Findings[at].Severity.Weight():
			r.Findings[at] = f
		case f.Severity == r.Findings[at].Severity:
			known := &r.Findings[at]
			known.Targets, known.Always = union(slices.Clone(known.Targets), f.Targets), known.Always || f.Always
			slices.Sort(known.Targets)
		}
	}
	SortFindings(r.Findings)
	// Every shard has set up the same clusters. What went wrong in any of them stays.
	r.Scenarios = slices.CompactFunc(r.Scenarios, func(a, b Scenario) bool { return a.Status == b.Status && a.Problem == nil && b.Problem == nil })
	return nil
}
