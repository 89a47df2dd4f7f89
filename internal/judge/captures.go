package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func (j *judgement) captures(e *scenario.ExpectCaptures) error {
	policy, err := j.onControlPlane("captures", e.Policy)
	if err != nil {
		return err
	}
	if policy.Kind != "PropagationPolicy" && policy.Kind != "ClusterPropagationPolicy" {
		return j.badInput("captures", "captures takes a PropagationPolicy or a ClusterPropagationPolicy, not a %s", policy.Kind)
	}
	want := map[result.ObjectID]bool{}
	var expected []string
	for _, ref := range e.Objects {
		id, err := j.resolve("objects", "", ref)
		if err != nil {
			return err
		}
		want[id] = true
		expected = append(expected, id.String())
	}
	claimed := map[result.ObjectID]bool{}
	var policies []string
	for _, p := range j.Observation.Propagations {
		if p.Policy != nil {
			claimed[p.Object] = *p.Policy == policy
			policies = append(policies, p.Policy.String())
		}
	}
	if !j.existed("", policy) {
		j.fail("captures", policy.String()+" on the control plane", "it never existed", suggest(policy.String(), policies))
		return nil
	}
	var actual, missing, unexpected, reasons []string
	for _, p := range j.Observation.Propagations {
		name := p.Object.String()
		captured := claimed[p.Object] || slices.ContainsFunc(p.RequiredBy, func(id result.ObjectID) bool { return claimed[id] })
		if captured {
			actual = append(actual, name)
		}
		if captured != want[p.Object] {
			reasons = append(reasons, name+": "+claimText(p))
			if captured {
				unexpected = append(unexpected, name)
			} else {
				missing = append(missing, name)
			}
		}
		delete(want, p.Object)
	}
	for id := range want {
		missing = append(missing, id.String()+" (not on the control plane)")
	}
	slices.Sort(missing)
	if len(missing)+len(unexpected) > 0 {
		j.fail("objects", list(expected), list(actual),
			sentences(labelled("missing", missing), labelled("unexpected", unexpected), sentences(reasons...)))
	}
	return nil
}
