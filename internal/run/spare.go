package run

import (
	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/explore"
)

// Spare lets a session search on the clusters that the runner searches on.
func (r *Runner) Spare(spec clusters.Spec) explore.Spare {
	held := &lease{pool: r.searching, spec: spec}
	return explore.Spare{Fresh: held.fresh, End: held.end, Simulated: r.searching != r.pool}
}
