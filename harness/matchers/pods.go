package matchers

import (
	"errors"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// PodsMatcher is the pods expectation. Where a method takes nodes, they are names or one label
// selector with an operator, such as "disk=ssd".
type PodsMatcher struct {
	*matcher
	e *scenario.ExpectPods
}

// HavePods is about the Pods of a reference, such as "shop/deployment/web", or of a label selector
// in the step's namespace. Alone, it says that at least one runs and none is Pending.
func HavePods(pods string) *PodsMatcher {
	e := &scenario.ExpectPods{}
	m := &PodsMatcher{newMatcher(e), e}
	e.Pods = m.pods(pods)
	return m
}

// HavePodsIn is about every workload and bare Pod of a namespace, each judged by itself.
// HavePods("all") is the same for all namespaces.
func HavePodsIn(namespace string) *PodsMatcher {
	m := HavePods("all")
	m.e.Pods.Namespace = namespace
	if namespace == "" {
		m.note(errors.New("HavePodsIn needs a namespace"))
	}
	return m
}

// Running says how many run.
func (m *PodsMatcher) Running(n int) *PodsMatcher {
	set(m.matcher, "Running", &m.e.Running, new(Exactly(n)))
	return m
}

// Pending says how many the scheduler has refused.
func (m *PodsMatcher) Pending(n int) *PodsMatcher {
	set(m.matcher, "Pending", &m.e.Pending, new(Exactly(n)))
	return m
}

// CannotStart says how many have a node but cannot start. Message then matches the reason.
func (m *PodsMatcher) CannotStart(n int) *PodsMatcher {
	set(m.matcher, "CannotStart", &m.e.CannotStart, new(Exactly(n)))
	return m
}

// Evicted says how many running Pods were removed during the step.
func (m *PodsMatcher) Evicted(n int) *PodsMatcher {
	set(m.matcher, "Evicted", &m.e.Evicted, new(Exactly(n)))
	return m
}

// Available says that at least so many were ready at every moment of the step.
func (m *PodsMatcher) Available(least int) *PodsMatcher {
	set(m.matcher, "Available", &m.e.Available, &scenario.Count{Min: &least})
	return m
}

// Because names a cause in the verdict on every Pending Pod and, optionally, exactly the nodes
// that it rules out. Call it once for each cause.
func (m *PodsMatcher) Because(cause result.Cause, nodes ...string) *PodsMatcher {
	because := scenario.Because{Cause: cause}
	if len(nodes) > 0 {
		because.Nodes = m.nodes(nodes)
	}
	m.e.Because = append(m.e.Because, because)
	return m
}

// Message matches the scheduler's verdict on every Pending Pod.
func (m *PodsMatcher) Message(pattern string) *PodsMatcher {
	m.setPattern("Message", &m.e.Message, pattern)
	return m
}

// On says that every running Pod is on one of the nodes, and not by a tie-break.
func (m *PodsMatcher) On(nodes ...string) *PodsMatcher {
	set(m.matcher, "On", &m.e.Nodes, m.nodes(nodes))
	return m
}

// NotOn says that no running Pod is on any of the nodes, and not by a tie-break.
func (m *PodsMatcher) NotOn(nodes ...string) *PodsMatcher {
	set(m.matcher, "NotOn", &m.e.NotNodes, m.nodes(nodes))
	return m
}

// Eligible names exactly the nodes that passed the scheduler's filters.
func (m *PodsMatcher) Eligible(nodes ...string) *PodsMatcher {
	set(m.matcher, "Eligible", &m.e.Eligible, m.nodes(nodes))
	return m
}

// PerNode counts the Pods on each node. No other node has any.
func (m *PodsMatcher) PerNode(counts map[string]int) *PodsMatcher {
	m.setCounts("PerNode", &m.e.PerNode, counts)
	return m
}

// Where counts the Pods on some nodes together. Call it once for each set.
func (m *PodsMatcher) Where(count scenario.Count, nodes ...string) *PodsMatcher {
	m.e.Where = append(m.e.Where, scenario.Where{Nodes: *m.nodes(nodes), Count: count})
	return m
}

// SpreadBy bounds how the Pods divide between the values of a node label.
func (m *PodsMatcher) SpreadBy(label string, bounds ...Bound) *PodsMatcher {
	set(m.matcher, "SpreadBy", &m.e.Spread, spreadOf(label, bounds))
	return m
}

// With says that every Pod shares its value of a node label with one of the other Pods.
func (m *PodsMatcher) With(pods, label string) *PodsMatcher {
	set(m.matcher, "With", &m.e.With, &scenario.Relation{Pods: m.pods(pods), By: label})
	return m
}

// ApartFrom says that no Pod shares its value of a node label with any of the other Pods.
func (m *PodsMatcher) ApartFrom(pods, label string) *PodsMatcher {
	set(m.matcher, "ApartFrom", &m.e.ApartFrom, &scenario.Relation{Pods: m.pods(pods), By: label})
	return m
}

// Rollout says whether the workload reached its latest revision.
func (m *PodsMatcher) Rollout(state result.Rollout) *PodsMatcher {
	set(m.matcher, "Rollout", &m.e.Rollout, state)
	return m
}

// Refused matches the reason why the controller cannot create its Pods, or why another request about them is refused.
func (m *PodsMatcher) Refused(pattern string) *PodsMatcher {
	m.setPattern("Refused", &m.e.Refused, pattern)
	return m
}

// HaveBlockedDrain says that a disruption budget, a policy or a finalizer blocked the step's drain of one of the nodes.
func HaveBlockedDrain(nodes ...string) Matcher {
	targets, err := scenario.ParseNodeTargets(nodes...)
	m := newMatcher(&scenario.ExpectDrain{Nodes: targets, Blocked: true})
	m.note(err)
	return m
}
