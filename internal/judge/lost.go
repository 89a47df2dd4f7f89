package judge

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// lost fails a set that a failed node has left short, unless the expectation says how many run.
func (p *podsJudgement) lost() {
	if p.e.Running != nil {
		return
	}
	lost, wanted := p.inState(result.Unreachable), 0
	for _, w := range p.workloads {
		if len(w.Owners) == 0 {
			wanted += w.Desired
		}
	}
	if len(p.running)+len(p.pending) < wanted {
		lost = slices.Concat(lost, p.inState(result.Terminating))
	}
	if len(lost) > 0 {
		p.fail("running", "no Pod is lost with its node (running is not given)", "nothing replaces "+list(podNames(lost)), podMessages(lost))
	}
}
