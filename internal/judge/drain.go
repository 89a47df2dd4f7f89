package judge

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func (j *judgement) drain(e *scenario.ExpectDrain) {
	j.check.Subject = "drain: " + e.Nodes.String() + inCluster(j.cluster)
	drain := j.Observation.Drain
	expected := "a drain of " + e.Nodes.String() + inCluster(j.cluster)
	if drain == nil {
		j.fail("drain", expected, "this step drained no node", "a drain expectation belongs in the step that drains")
		return
	}
	blocked := slices.DeleteFunc(slices.Clone(drain.Blocked), func(b result.BlockedEviction) bool {
		return !j.covers(e, cmp.Or(b.Node, drain.Node))
	})
	undrained := slices.ContainsFunc(e.Nodes.Names, func(name string) bool { return !slices.Contains(drain.All(), name) })
	switch {
	case undrained || !slices.ContainsFunc(drain.All(), func(node string) bool { return j.covers(e, node) }):
		j.fail("drain", expected, "this step drained "+list(drain.All())+inCluster(drain.Cluster), "")
	case e.Blocked && len(blocked) == 0:
		j.fail("blocked", "blocked", "the drain completed", "no disruption budget, policy or finalizer kept a Pod")
	case !e.Blocked && len(blocked) > 0:
		var names, messages []string
		for _, b := range blocked {
			names, messages = append(names, b.Pod.Namespace+"/"+b.Pod.Name), append(messages, b.Message)
			j.check.Focus.Pods = append(j.check.Focus.Pods, b.Pod)
		}
		j.fail("blocked", "the drain completes", "blocked by "+list(names), sentences(messages...))
	}
}

// covers reports whether the expectation is about a node that the step drained.
func (j *judgement) covers(e *scenario.ExpectDrain, node string) bool {
	return j.Observation.Drain.Cluster == j.cluster && e.Nodes.Has(node, j.DrainedLabels[node])
}

// blocksDrain reports whether the request is an eviction whose refusal the drain's outcome tells.
func blocksDrain(drain *result.Drain, request result.Request) bool {
	pod := result.PodID{Cluster: request.Cluster, Namespace: request.Object.Namespace, Name: request.Object.Name}
	return drain != nil && request.Object.Kind == "Pod" &&
		slices.ContainsFunc(drain.Blocked, func(blocked result.BlockedEviction) bool { return blocked.Pod == pod })
}

func unexpectedBlock(in Input) []result.Check {
	drain := in.Observation.Drain
	if drain == nil {
		return nil
	}
	var nodes []string
	for _, blocked := range drain.Blocked {
		node := cmp.Or(blocked.Node, drain.Node)
		expected := slices.ContainsFunc(in.Step.Expect, func(expectation scenario.Expectation) bool {
			e, ok := expectation.(*scenario.ExpectDrain)
			return ok && newJudgement(in, e).covers(e, node)
		})
		if !expected && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	implied := &scenario.ExpectDrain{Base: scenario.Base{Cluster: drain.Cluster, Source: in.Step.Source}, Nodes: scenario.NodesNamed(nodes...)}
	j := newJudgement(in, implied)
	j.drain(implied)
	return []result.Check{j.check}
}
