package journal

import (
	"cmp"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

// readinessChanges is shared by all journals, which puts the changes in a fleet's members in one order.
var readinessChanges atomic.Int64

func (h *history) noteReadiness(was, is *corev1.Pod) {
	if ready := clusters.IsReady(is); ready != clusters.IsReady(was) {
		h.readiness = append(h.readiness, clusters.ReadinessChange{Pod: cmp.Or(is, was), Ready: ready, Order: readinessChanges.Add(1)})
	}
}

// Readiness lists, in order, each time that a Pod became ready or ceased to be.
func (j *Journal) Readiness() []clusters.ReadinessChange {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return slices.Clone(j.history.readiness)
}

// ForgetReadiness starts that list afresh.
func (j *Journal) ForgetReadiness() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.history.readiness = nil
}
