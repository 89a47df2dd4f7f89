package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// refusal judges refused. A Pod that cannot be created has to be expected. Any other refusal has to
// be too, unless the expectation says in another way that the workload is not as it should be.
func (p *podsJudgement) refusal() {
	var creations, others []string
	for _, w := range p.workloads {
		if w.Refused != "" {
			creations = append(creations, w.Refused)
		}
	}
	for _, r := range p.refusals {
		others = append(others, r.String())
	}
	all := slices.Concat(creations, others)
	switch {
	case p.e.Refused != nil && len(all) == 0:
		p.fail("refused", matching(p.e.Refused), "no Pod is refused", "")
	case p.e.Refused != nil:
		// One refusal often brings others, such as that of the status which would report it.
		unexpected := slices.DeleteFunc(creations, p.e.Refused.MatchString)
		if !slices.ContainsFunc(all, p.e.Refused.MatchString) {
			unexpected = all
		}
		if len(unexpected) > 0 {
			p.fail("refused", matching(p.e.Refused), sentences(unexpected...), "")
		}
	case len(creations) > 0:
		p.fail("refused", "the controller creates its Pods", "its Pods are refused", sentences(all...))
	case len(others) > 0 && !p.expectsTrouble():
		p.fail("refused", "no request about it is refused", "a request is refused", sentences(others...))
	}
}

// expectsTrouble reports whether the expectation rightly says that the Pods are not those that are wanted.
func (p *podsJudgement) expectsTrouble() bool {
	desired := 0
	for _, w := range p.workloads {
		if len(w.Owners) == 0 || w.ID == p.id {
			desired += w.Desired
		}
	}
	for _, pod := range p.selection.pods {
		if len(pod.Owners) == 0 || pod.Name == p.id.Name && p.id.Kind == "Pod" {
			desired++
		}
	}
	counted := p.e.Running != nil && within(*p.e.Running, len(p.running)) && !within(*p.e.Running, desired)
	return counted || p.e.Rollout == result.RolloutStuck
}

// unstarted judges cannotStart, and with it message.
func (p *podsJudgement) unstarted() {
	if p.e.CannotStart == nil {
		p.stranded(result.NotStarted, "the kubelet cannot start")
		return
	}
	pods := p.inState(result.NotStarted)
	p.count("cannotStart", p.e.CannotStart, exactly(0), pods, podMessages(pods))
	if !p.e.MessageIsOfStart() {
		return
	}
	others := slices.DeleteFunc(slices.Clone(pods), func(pod pod) bool { return p.e.Message.MatchString(pod.Message) })
	if len(others) > 0 {
		p.fail("message", matching(p.e.Message), podMessages(others), "")
	} else if len(pods) == 0 && within(*p.e.CannotStart, 0) {
		p.fail("message", "a Pod that cannot start", "there is none", "")
	}
}
