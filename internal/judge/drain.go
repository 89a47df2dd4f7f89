package judge

import (
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func (j *judgement) drain(e *scenario.ExpectDrain) {
	j.check.Subject = "drain: " + e.Ref.String() + inCluster(j.cluster)
	drain := j.Observation.Drain
	expected := "a drain of " + e.Ref.Name + inCluster(j.cluster)
	switch {
	case drain == nil:
		j.fail("drain", expected, "this step drained no node", "a drain expectation belongs in the step that drains")
	case !j.isDrained(e):
		j.fail("drain", expected, "this step drained "+drain.Node+inCluster(drain.Cluster), "")
	case e.Blocked && len(drain.Blocked) == 0:
		j.fail("blocked", "blocked", "the drain completed", "no disruption budget refused an eviction")
	case !e.Blocked && len(drain.Blocked) > 0:
		var names, messages []string
		for _, blocked := range drain.Blocked {
			names, messages = append(names, blocked.Pod.Namespace+"/"+blocked.Pod.Name), append(messages, blocked.Message)
			j.check.Focus.Pods = append(j.check.Focus.Pods, blocked.Pod)
		}
		j.fail("blocked", "the drain completes", "blocked by "+list(names), sentences(messages...))
	}
}

func (j *judgement) isDrained(e *scenario.ExpectDrain) bool {
	return j.Observation.Drain.Node == e.Ref.Name && j.Observation.Drain.Cluster == j.cluster
}

func unexpectedBlock(in Input) []result.Check {
	drain := in.Observation.Drain
	if drain == nil || len(drain.Blocked) == 0 {
		return nil
	}
	for _, expectation := range in.Step.Expect {
		if e, ok := expectation.(*scenario.ExpectDrain); ok && newJudgement(in, e).isDrained(e) {
			return nil
		}
	}
	implied := &scenario.ExpectDrain{
		Base: scenario.Base{Cluster: drain.Cluster, Source: in.Step.Source},
		Ref:  scenario.Ref{Kind: "node", Name: drain.Node},
	}
	j := newJudgement(in, implied)
	j.drain(implied)
	return []result.Check{j.check}
}
