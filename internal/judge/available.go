package judge

import (
	"strconv"

	"github.com/landfall/landfall/internal/workload"
)

func (p *podsJudgement) available() {
	if p.e.Available == nil {
		return
	}
	fewest := workload.Available(p.scope.clusters, p.has)
	if within(*p.e.Available, fewest) {
		return
	}
	why := labelled("removed", podNames(p.evicted))
	if why == "" && fewest == 0 {
		why = "the count includes the moment at which the step began"
	}
	p.fail("available", countText(*p.e.Available)+" ready at the worst moment", strconv.Itoa(fewest), why)
}
