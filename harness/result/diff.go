package result

// Diff is what behaves differently between two sides. A Run that has one needs no Scenarios;
// any that it does hold count towards the exit code as usual.
type Diff struct {
	From Side `json:"from"`
	To   Side `json:"to"`
	// Compared counts the scenarios whose observations were compared.
	Compared int      `json:"compared"`
	Changes  []Change `json:"changes,omitempty"`
	// AlreadyFailing are the scenarios that fail on both sides. They change no exit code.
	AlreadyFailing []SetAside `json:"alreadyFailing,omitempty"`
	// NotCompared are the scenarios that gave no observation on one side or both.
	NotCompared []SetAside `json:"notCompared,omitempty"`
	// Notes change no verdict: an entry of the accept file that matched nothing.
	Notes []Note `json:"notes,omitempty"`
}

// Side is one side of a comparison.
type Side struct {
	// Label is what the user asked for, such as "kubernetes=1.34" or "working tree".
	Label string `json:"label,omitempty"`
	// Platforms are those that its scenarios ran on, with resolved versions.
	Platforms []Platform `json:"platforms,omitempty"`
	// Revision is the commit that the fixtures came from. It is empty for the working tree.
	Revision string `json:"revision,omitempty"`
}

// Severity says how much a change is likely to hurt.
type Severity string

// The severities, worst first.
const (
	// Breaking means that something which worked no longer does: a denial, a Pending Pod.
	Breaking Severity = "breaking"
	// Behavior means that it still works, but differently: other nodes, another split.
	Behavior Severity = "behavior"
	// Notice means that only what is said about it differs: a new warning.
	Notice Severity = "notice"
)

// Rank orders severities: the lower, the worse. One that is not known ranks with the worst.
func (s Severity) Rank() int {
	switch s {
	case Notice:
		return 2
	case Behavior:
		return 1
	}
	return 0
}

// Aspect is the part of an object's behavior that changed.
type Aspect string

// The aspects that are compared.
const (
	AspectServed      Aspect = "served"
	AspectAdmission   Aspect = "admission"
	AspectWarnings    Aspect = "warnings"
	AspectMutations   Aspect = "mutations"
	AspectReports     Aspect = "reports"
	AspectPolicy      Aspect = "policy"
	AspectPropagation Aspect = "propagation"
	AspectReplicas    Aspect = "replicas"
	AspectPods        Aspect = "pods"
	AspectCauses      Aspect = "causes"
	AspectEligible    Aspect = "eligible"
	AspectGuarantee   Aspect = "guarantee"
	AspectPlacement   Aspect = "placement"
	AspectEvicted     Aspect = "evicted"
	AspectRollout     Aspect = "rollout"
	AspectDrain       Aspect = "drain"
	// AspectDrill is the finding of a drill.
	AspectDrill Aspect = "drill"
	// AspectVerdict is the scenario's own status.
	AspectVerdict Aspect = "verdict"
)

// Change is one difference between the sides.
type Change struct {
	// Key names the change in an accept file. It is the same on every run.
	Key      string `json:"key"`
	Scenario string `json:"scenario"`
	// Step counts from 1, and is 0 for a change to the scenario as a whole.
	Step int `json:"step,omitempty"`
	// Action says what the step did, and Source where it is written.
	Action  string   `json:"action,omitempty"`
	Source  Position `json:"source,omitzero"`
	Cluster string   `json:"cluster,omitempty"`
	// Object is the workload or other object. It is zero for a change to the scenario as a whole.
	Object   ObjectID `json:"object,omitzero"`
	Aspect   Aspect   `json:"aspect"`
	Severity Severity `json:"severity"`
	From     string   `json:"from"`
	To       string   `json:"to"`
	// Why is the deciding program's own message, where it gave one.
	Why string `json:"why,omitempty"`
	// Accepted is set when the accept file lists the change.
	Accepted bool `json:"accepted,omitempty"`
}

// SetAside is a scenario that a comparison lists apart from its changes.
type SetAside struct {
	Scenario string   `json:"scenario"`
	Source   Position `json:"source,omitzero"`
	// Status decides the exit code of one that was not compared: Errored, BadInput or Skipped.
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// Unaccepted counts the changes that the accept file does not list.
func (d *Diff) Unaccepted() int {
	n := 0
	for i := range d.Changes {
		if !d.Changes[i].Accepted {
			n++
		}
	}
	return n
}
