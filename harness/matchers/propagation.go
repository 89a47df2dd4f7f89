package matchers

import (
	"errors"

	"github.com/landfall/landfall/harness/scenario"
)

// PropagationMatcher is the propagation expectation, read from the members of a fleet.
type PropagationMatcher struct {
	*matcher
	e *scenario.ExpectPropagation
}

// HavePropagated is about an object of the Karmada control plane. It needs at least one method.
func HavePropagated(ref string) *PropagationMatcher {
	e := &scenario.ExpectPropagation{}
	m := &PropagationMatcher{newMatcher(e), e}
	e.Ref = m.ref(ref)
	return m
}

// To names exactly the members that hold the object. With none, it is nowhere.
func (m *PropagationMatcher) To(members ...string) *PropagationMatcher {
	if m.e.Clusters != nil {
		m.note(errors.New("the members are given twice"))
	}
	m.e.Clusters = append([]string{}, members...)
	return m
}

// Avoiding names members that do not hold it.
func (m *PropagationMatcher) Avoiding(member string, more ...string) *PropagationMatcher {
	m.e.NotClusters = append(append(m.e.NotClusters, member), more...)
	return m
}

// Replicas counts its replicas in each member. No other member has any.
func (m *PropagationMatcher) Replicas(counts map[string]int) *PropagationMatcher {
	m.setCounts("Replicas", &m.e.Replicas, counts)
	return m
}

// SpreadBy bounds how its copies divide by cluster, region, zone, provider or a member's label.
func (m *PropagationMatcher) SpreadBy(by string, bounds ...Bound) *PropagationMatcher {
	set(m.matcher, "SpreadBy", &m.e.Spread, spreadOf(by, bounds))
	return m
}

// ByPolicy gives the name, or kind/name, of the policy that claimed it.
func (m *PropagationMatcher) ByPolicy(name string) *PropagationMatcher {
	set(m.matcher, "ByPolicy", &m.e.Policy, name)
	return m
}

// Message matches Karmada's reason for not scheduling it.
func (m *PropagationMatcher) Message(pattern string) *PropagationMatcher {
	m.setPattern("Message", &m.e.Message, pattern)
	return m
}

// HaveCaptured names exactly the objects that a propagation policy carries.
func HaveCaptured(policy string, objects ...string) Matcher {
	e := &scenario.ExpectCaptures{Objects: []scenario.Ref{}}
	m := newMatcher(e)
	e.Policy = m.ref(policy)
	for _, object := range objects {
		e.Objects = append(e.Objects, m.ref(object))
	}
	return m
}
