package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// subject is an object of one cluster.
type subject struct {
	cluster string
	id      result.ObjectID
}

// topic is one aspect of one subject.
type topic struct {
	subject
	aspect result.Aspect
}

// comparison is the state of comparing one scenario, step by step.
type comparison struct {
	sides pair[*result.Scenario]
	// step counts from 1.
	step  int
	names pair[*aliases]
	views map[string]pair[*view]
	// sources has the fixture that each object came from.
	sources map[result.ObjectID]result.Position

	// changed has the objects that really came to differ, and diverted those that were admitted
	// or propagated differently, so that their Pods differ as a matter of course.
	changed, diverted map[result.ObjectID]bool
	// adrift has the objects that Karmada's tie-breaks have sent to different members.
	adrift map[result.ObjectID]bool
	// scattered has the clusters in which Pods have been on different nodes.
	scattered map[string]bool
	// standing has the differences of the step before, which are not news, and current this step's.
	standing, current map[topic]pair[string]
	keys              map[string]int

	changes                     []result.Change
	notes                       []result.Note
	notCompared, alreadyFailing *result.SetAside
}

func compareScenario(sides pair[*result.Scenario]) *comparison {
	c := &comparison{
		sides: sides, names: pair[*aliases]{newAliases(), newAliases()}, views: map[string]pair[*view]{},
		sources: map[result.ObjectID]result.Position{}, changed: map[result.ObjectID]bool{}, diverted: map[result.ObjectID]bool{},
		adrift: map[result.ObjectID]bool{}, scattered: map[string]bool{}, keys: map[string]int{},
	}
	steps := both(sides, observedSteps)
	for side, s := range sides {
		switch {
		case s == nil:
			c.setAside(result.Errored, "it did not run on the "+sideNames[side]+" side")
		case s.Problem != nil:
			c.setAside(noVerdict(s.Status), "on the "+sideNames[side]+" side: "+problemText(s.Problem))
		case s.Status != result.Passed && s.Status != result.Failed || steps[side] == 0 || steps[side] < len(s.Steps):
			c.setAside(noVerdict(s.Status), "the "+sideNames[side]+" side gave no observation")
		}
	}
	if differ(steps) && c.notCompared == nil {
		c.setAside(result.Errored, fmt.Sprintf("the sides ran %d and %d steps", steps[from], steps[to]))
	}
	for c.step = 1; c.step <= min(steps[from], steps[to]); c.step++ {
		c.compareStep(both(sides, func(s *result.Scenario) *result.Step { return &s.Steps[c.step-1] }))
	}
	if c.notCompared == nil && sides[from].Status == result.Failed && sides[to].Status == result.Failed {
		c.failsOnBoth()
	}
	return c
}

// observedSteps leaves out the step at which a side broke, as its evidence may be partial.
func observedSteps(s *result.Scenario) int {
	if s == nil {
		return 0
	}
	steps := s.Steps
	if s.Problem != nil && len(steps) > 0 {
		steps = steps[:len(steps)-1]
	}
	if i := slices.IndexFunc(steps, func(step result.Step) bool { return step.Observation == nil || len(step.Observation.Clusters) == 0 }); i >= 0 {
		return i
	}
	return len(steps)
}

func problemText(problem *result.Problem) string {
	const lastLines = 5
	return joined("\n", problem.Message, joined("\n", problem.Log[max(0, len(problem.Log)-lastLines):]...))
}

func noVerdict(status result.Status) result.Status {
	if status == result.BadInput || status == result.Skipped {
		return status
	}
	return result.Errored
}

// setAside keeps the first reason, unless that one would leave the exit code at 0.
func (c *comparison) setAside(status result.Status, reason string) {
	if c.notCompared == nil || c.notCompared.Status == result.Skipped && status != result.Skipped {
		s := cmp.Or(c.sides[to], c.sides[from])
		c.notCompared = &result.SetAside{Scenario: s.Name, Source: s.Source, Status: status, Reason: reason}
	}
}

func (c *comparison) compareStep(steps pair[*result.Step]) {
	c.standing, c.current = c.current, map[topic]pair[string]{}
	seen := both(steps, func(step *result.Step) *result.Observation { return step.Observation })
	c.compareRequests(seen)
	c.comparePropagations(seen)
	for i := range seen[to].Clusters {
		name := seen[to].Clusters[i].Name
		if seen[from].Cluster(name) == nil || len(seen[from].Clusters) != len(seen[to].Clusters) {
			c.setAside(result.Errored, "the sides have different clusters")
			return
		}
		var views pair[*view]
		for side := range views {
			views[side] = newView(seen[side], name, c.views[name][side], c.names[side])
		}
		c.views[name] = views
		c.compareWorkloads(views)
		c.compareDrain(views)
		c.compareReports(views)
	}
	c.compareChecks(steps)
}

// report records a difference, unless it has stood since the step before.
func (c *comparison) report(about topic, severity result.Severity, values pair[string], why string) {
	if c.current[about] = values; c.standing[about] != values {
		c.add(about, severity, values, why)
	}
}

func (c *comparison) add(about topic, severity result.Severity, values pair[string], why string) {
	s, object := c.sides[to], ""
	if about.id != (result.ObjectID{}) {
		object = about.id.String()
	}
	key := joined(":", s.Name, strconv.Itoa(c.step), about.cluster, object, string(about.aspect))
	if c.keys[key]++; c.keys[key] > 1 {
		key += ":" + strconv.Itoa(c.keys[key])
	}
	step := s.Steps[c.step-1]
	c.changes = append(c.changes, result.Change{
		Key: key, Scenario: s.Name, Step: c.step, Action: step.Action, Source: cmp.Or(c.sources[about.id], step.Source),
		Cluster: about.cluster, Object: about.id, Aspect: about.aspect, Severity: severity, From: values[from], To: values[to], Why: why,
	})
}

// noteTie says that an outcome was passed over, as it may hide a change.
func (c *comparison) noteTie(about topic, values pair[string]) {
	if c.current[about] = values; c.standing[about] == values {
		return
	}
	c.notes = append(c.notes, result.Note{
		Source: c.sides[to].Steps[c.step-1].Source,
		Message: fmt.Sprintf("%s has %s on one side and %s on the other, which can follow from a tie-break, so it is not counted as a change",
			joined(" in ", about.id.String(), about.cluster), values[from], values[to]),
	})
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// reason prefers what the deciding program says now to what it said before.
func reason(said pair[string]) string {
	if said[to] == "" && said[from] != "" {
		return "formerly: " + said[from]
	}
	return said[to]
}

func breakingIf(worse bool) result.Severity {
	if worse {
		return result.Breaking
	}
	return result.Behavior
}
