package judge

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// podsJudgement is a pods expectation with its Pods selected.
type podsJudgement struct {
	*judgement
	*selection
	e                *scenario.ExpectPods
	scope            *scope
	running, pending []pod
}

func (j *judgement) pods(e *scenario.ExpectPods) error {
	j.check.Subject = "pods: " + podSetText(e.Pods) + inCluster(j.cluster)
	s, err := j.newScope()
	if err != nil {
		return err
	}
	if e.Pods.All {
		return j.eachWorkload(s, e)
	}
	sel, err := j.selectPods(s, "pods", e.Pods)
	if err != nil {
		return err
	}
	return j.selected(s, sel, e)
}

func (j *judgement) selected(s *scope, sel *selection, e *scenario.ExpectPods) error {
	j.check.Focus = result.Focus{Object: sel.id, LabelKeys: labelKeys(e)}
	if sel.absence != "" {
		j.fail("pods", podSetText(e.Pods)+" exists", sel.absence, sel.hint)
		return nil
	}
	j.focusOn(sel.pods)
	j.focusOnRefused(s, sel)
	p := &podsJudgement{
		judgement: j, selection: sel, e: e, scope: s,
		running: sel.inState(result.Running), pending: sel.inState(result.Pending),
	}
	p.stranded(result.Unattended, "no scheduler has looked at")
	p.unstarted()
	p.refusal()
	p.counts()
	p.available()
	p.lost()
	p.causes()
	p.rollout()
	p.eligible()
	return p.placement()
}

func (j *judgement) focusOn(pods []pod) {
	for _, p := range pods {
		j.check.Focus.Pods = append(j.check.Focus.Pods, result.PodID{Cluster: p.cluster, Namespace: p.Namespace, Name: p.Name})
	}
}

func (j *judgement) focusOnRefused(s *scope, sel *selection) {
	for _, cluster := range s.clusters {
		for i := range cluster.Workloads {
			if w := &cluster.Workloads[i]; w.Refused != "" && slices.Contains(sel.workloads, w) {
				j.check.Focus.Refused = append(j.check.Focus.Refused, result.WorkloadID{Cluster: cluster.Name, Object: w.ID})
			}
		}
		for _, r := range cluster.Refusals {
			if slices.ContainsFunc(sel.refusals, func(own result.Refusal) bool { return own.Object == r.Object && own.Message == r.Message }) {
				j.check.Focus.Refused = append(j.check.Focus.Refused, result.WorkloadID{Cluster: cluster.Name, Object: r.Object})
			}
		}
	}
}

func labelKeys(e *scenario.ExpectPods) []string {
	keys := map[string]bool{}
	sets := []*scenario.NodeSet{e.Nodes, e.NotNodes, e.Eligible}
	for _, because := range e.Because {
		sets = append(sets, because.Nodes)
	}
	for i := range e.Where {
		sets = append(sets, &e.Where[i].Nodes)
	}
	for _, set := range sets {
		if set != nil && set.Selector != nil {
			requirements, _ := set.Selector.Requirements()
			for _, requirement := range requirements {
				keys[requirement.Key()] = true
			}
		}
	}
	if e.Spread != nil {
		keys[e.Spread.By] = true
	}
	for _, relation := range []*scenario.Relation{e.With, e.ApartFrom} {
		if relation != nil {
			keys[relation.By] = true
		}
	}
	return sortedKeys(keys)
}

func podNames(pods []pod) []string {
	names := make([]string, len(pods))
	for i, p := range pods {
		names[i] = p.Name + inCluster(p.cluster)
	}
	return names
}

func podMessages(pods []pod) string {
	messages := make([]string, len(pods))
	for i, p := range pods {
		messages[i] = p.Message
	}
	return sentences(messages...)
}

func (p *podsJudgement) stranded(state result.PodState, what string) {
	if pods := p.inState(state); len(pods) > 0 {
		p.fail("pods", "every Pod runs or is refused by the scheduler", what+" "+list(podNames(pods)), podMessages(pods))
	}
}

func (p *podsJudgement) counts() {
	some, none := scenario.Count{Min: new(1)}, exactly(0)
	pendingByDefault := none
	if len(p.e.Because) > 0 || p.e.Message != nil && !p.e.MessageIsOfStart() {
		pendingByDefault = some
	}
	lost := slices.Concat(p.inState(result.Unreachable), p.inState(result.Terminating))
	why := sentences(podMessages(p.pending), podMessages(p.running), podMessages(lost))
	if finished := p.inState(result.Finished); len(finished) > 0 {
		why = sentences(why, podCount(len(finished))+" finished")
	}
	p.count("running", p.e.Running, some, p.running, why)
	if len(p.pending) == 0 && len(p.running) > 0 {
		why = "the scheduler placed " + p.scope.placed(p.running)
	}
	p.count("pending", p.e.Pending, pendingByDefault, p.pending, why)
	p.count("evicted", p.e.Evicted, scenario.Count{}, p.evicted, labelled("removed", podNames(p.evicted)))
}

func (p *podsJudgement) count(field string, written *scenario.Count, byDefault scenario.Count, pods []pod, why string) {
	want := *cmp.Or(written, &byDefault)
	if within(want, len(pods)) {
		return
	}
	expected := countText(want)
	if written == nil {
		expected += " (" + field + " is not given)"
	}
	p.fail(field, expected, strconv.Itoa(len(pods)), why)
}

func (p *podsJudgement) rollout() {
	if p.e.Rollout == "" {
		return
	}
	if len(p.tops) == 0 {
		p.fail("rollout", string(p.e.Rollout), "no rollout", "only a Deployment, a StatefulSet or a DaemonSet has one")
		return
	}
	got := result.RolloutComplete
	var messages []string
	for _, w := range p.tops {
		if w.Rollout != result.RolloutComplete {
			got = w.Rollout
		}
		if w.Rollout != p.e.Rollout {
			messages = append(messages, w.RolloutMessage)
		}
	}
	if got != p.e.Rollout {
		p.fail("rollout", string(p.e.Rollout), string(got), sentences(append(messages, podMessages(p.pending), podMessages(p.running))...))
	}
}

func (p *podsJudgement) eligible() {
	if p.e.Eligible == nil {
		return
	}
	expected := nodeSetText(*p.e.Eligible)
	if len(p.running)+len(p.pending) == 0 {
		p.fail("eligible", expected, "there is no Pod to filter nodes for", "")
		return
	}
	passed, clusters := map[string]map[string]bool{}, map[string]bool{}
	for _, cluster := range p.scope.clusters {
		passed[cluster.Name], clusters[cluster.Name] = map[string]bool{}, true
	}
	for _, pod := range p.running {
		if pod.Placement != nil && pod.Placement.Route == result.Pinned {
			p.fail("eligible", expected, pod.Name+" never met the scheduler's filters", "it names its node in spec.nodeName")
			return
		}
		for _, name := range cmp.Or(pod.Placement, &result.Placement{}).Eligible {
			passed[pod.cluster][name] = true
		}
	}
	want, got := p.scope.names(*p.e.Eligible, clusters), map[string]bool{}
	for cluster, names := range passed {
		for name := range names {
			// A node that has been removed since has no labels left to select it by.
			if _, present := p.scope.index[cluster][name]; present || p.e.Eligible.Selector == nil {
				got[p.scope.qualify(cluster, name)] = true
			}
		}
	}
	// A Pod without evidence could account for a missing node, but not for an unexpected one.
	complete := p.hasEvidence("eligible", p.running)
	if maps.Equal(want, got) || !complete && len(difference(got, want)) == 0 {
		return
	}
	var causes []string
	for _, pod := range slices.Concat(p.running, p.pending) {
		for _, exclusion := range pod.RuledOut {
			causes = append(causes, labelled(string(exclusion.Cause)+" rules out", slices.DeleteFunc(slices.Clone(exclusion.Nodes), func(name string) bool {
				name = p.scope.qualify(pod.cluster, name)
				return got[name] || !want[name]
			})))
		}
	}
	p.fail("eligible", expected, list(sortedKeys(got)), sentences(setChange(want, got), sentences(causes...)))
}

func (j *judgement) hasEvidence(field string, pods []pod) bool {
	for _, p := range pods {
		if p.Placement == nil {
			j.lacks(field, field+" needs the scheduler's evidence, and there is none for Pod "+p.Name)
			return false
		}
	}
	return true
}
