package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// causes judges because and message.
func (p *podsJudgement) causes() {
	if len(p.pending) == 0 {
		// Where pending is left out, its default has said the same.
		if p.e.Pending != nil && len(p.e.Because) > 0 {
			p.fail("because", "a Pending Pod", "none is Pending", "")
		}
		if p.e.Pending != nil && p.e.Message != nil && !p.e.MessageIsOfStart() {
			p.fail("message", "a Pending Pod", "none is Pending", "")
		}
		return
	}
	for _, because := range p.e.Because {
		at := slices.IndexFunc(p.pending, func(pod pod) bool { return !slices.Contains(pod.Causes, because.Cause) })
		if at >= 0 {
			pod := p.pending[at]
			var causes []string
			for _, cause := range pod.Causes {
				causes = append(causes, string(cause))
			}
			p.fail("because", string(because.Cause), list(causes)+" for "+pod.Name, pod.Message)
		} else if because.Nodes != nil {
			p.ruledOut(because)
		}
	}
	if p.e.Message != nil && !p.e.MessageIsOfStart() {
		others := slices.DeleteFunc(slices.Clone(p.pending), func(pod pod) bool { return p.e.Message.MatchString(pod.Message) })
		if len(others) > 0 {
			p.fail("message", matching(p.e.Message), cmp.Or(podMessages(others), "no message"), "")
		}
	}
}

func (p *podsJudgement) ruledOut(because scenario.Because) {
	wanted := map[string]map[string]bool{}
	for _, pod := range p.pending {
		if pod.RuledOut == nil {
			p.lacks("because", "there is no record of which nodes each cause rules out for Pod "+pod.Name)
			continue
		}
		if wanted[pod.cluster] == nil {
			wanted[pod.cluster] = p.scope.names(*because.Nodes, map[string]bool{pod.cluster: true})
		}
		want, got := wanted[pod.cluster], map[string]bool{}
		first := map[string]result.Cause{}
		for _, exclusion := range pod.RuledOut {
			for _, name := range exclusion.Nodes {
				if name = p.scope.qualify(pod.cluster, name); first[name] == "" {
					first[name] = exclusion.Cause
					if exclusion.Cause == because.Cause {
						got[name] = true
					}
				}
			}
		}
		if maps.Equal(want, got) {
			continue
		}
		var others []string
		for _, name := range difference(want, got) {
			if first[name] != "" {
				others = append(others, name+" ("+string(first[name])+")")
			}
		}
		p.fail("because", string(because.Cause)+" rules out "+nodeSetText(*because.Nodes),
			"it rules out "+list(sortedKeys(got))+" for "+pod.Name,
			sentences(setChange(want, got), labelled("ruled out by another cause", others), pod.Message))
		return
	}
}
