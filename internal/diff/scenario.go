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
	sides pair[*Explored]
	// step counts from 1.
	step int
	// sources has the fixture that each object came from.
	sources map[result.ObjectID]result.Position
	// diverted has the objects that were admitted or propagated differently, so that their Pods
	// differ as a matter of course.
	diverted map[result.ObjectID]bool
	// standing has the differences of the step before, which are not news, and current this step's.
	standing, current map[topic]pair[string]
	keys              map[string]int

	changes                     []result.Change
	notes                       []result.Note
	notCompared, alreadyFailing *result.SetAside
}

func compareScenario(sides pair[*Explored]) *comparison {
	c := &comparison{
		sides:    sides,
		sources:  map[result.ObjectID]result.Position{},
		diverted: map[result.ObjectID]bool{},
		keys:     map[string]int{},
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
		c.compareStep(both(sides, func(s *Explored) *possibleStep { return s.Possible.steps[c.step-1] }))
	}
	if c.notCompared == nil {
		c.failsOnBoth()
	}
	if c.notCompared == nil && (c.sampled(from) || c.sampled(to)) {
		c.notes = append(c.notes, result.Note{
			Source: sides[to].Source, Message: "only a sample of the outcomes of " + sides[to].Name + " was compared; raise --outcomes for more",
		})
	}
	return c
}

func (c *comparison) sampled(side int) bool { return !c.sides[side].Outcomes.Complete }

// observedSteps is none for a side that broke, as the outcomes that it did not reach would look like changes.
func observedSteps(s *Explored) int {
	if s == nil || s.Problem != nil {
		return 0
	}
	return len(s.Possible.steps)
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

func (c *comparison) compareStep(steps pair[*possibleStep]) {
	c.standing, c.current = c.current, map[topic]pair[string]{}
	c.compareRequests(steps)
	c.comparePropagations(steps)
	c.compareWorkloads(steps)
	c.compareDrains(steps)
	c.compareLists(pair[map[subject][]string]{steps[from].mutated, steps[to].mutated}, result.AspectMutations, result.Behavior)
	c.compareLists(pair[map[subject][]string]{steps[from].reports, steps[to].reports}, result.AspectReports, result.Notice)
	c.compareChecks(steps)
}

// difference is how one topic reads on the two sides.
type difference struct {
	topic
	severity result.Severity
	values   pair[string]
	why      string
	// seen has what each side did in single outcomes, sorted. It is empty if chance has no say.
	seen pair[[]string]
}

// report records a difference of state, unless it has stood since the step before.
func (c *comparison) report(d difference) {
	if c.current[d.topic] = d.values; c.standing[d.topic] != d.values {
		c.record(d)
	}
}

// record makes a change of a difference that is sure. One that sampling could explain is a note or,
// if it is for the worse, leaves the scenario without a verdict.
func (c *comparison) record(d difference) {
	alone := own(d.seen)
	disjoint := len(alone[from]) == len(d.seen[from])
	if disjoint || len(alone[from]) > 0 && !c.sampled(to) || len(alone[to]) > 0 && !c.sampled(from) || !c.sampled(from) && !c.sampled(to) {
		c.add(d.topic, d.severity, d.values, d.why)
		return
	}
	message := fmt.Sprintf("%s (%s, step %d) went from %q to %q, but the outcomes were only sampled, so both may be possible on either side; "+
		"raise --outcomes", joined(" in ", d.id.String(), d.cluster), d.aspect, c.step, d.values[from], d.values[to])
	if d.severity == result.Breaking {
		c.setAside(result.Errored, message)
		return
	}
	c.notes = append(c.notes, result.Note{Source: c.sides[to].Possible.steps[c.step-1].source, Message: message})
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
	step := s.Possible.steps[c.step-1]
	c.changes = append(c.changes, result.Change{
		Key: key, Scenario: s.Name, Step: c.step, Action: step.action, Source: cmp.Or(c.sources[about.id], step.source),
		Cluster: about.cluster, Object: about.id, Aspect: about.aspect, Severity: severity, From: values[from], To: values[to], Why: why,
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
