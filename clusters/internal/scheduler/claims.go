package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const resourceClaims journal.Resource = "resourceclaims"

// lacksClaim reports whether the scheduler would give no verdict on the Pod. It does not queue one
// without its ResourceClaims, and waits ten minutes for a volume that it has asked for.
func (s *Scheduler) lacksClaim(pod *corev1.Pod) bool {
	for _, claim := range pod.Spec.ResourceClaims {
		name, known := resourceClaimName(pod, claim)
		if !known {
			return true
		}
		if name != nil {
			if entry := s.Journal.Entry(resourceClaims.Key(pod.Namespace, *name)); entry == nil || entry.Object().GetDeletionTimestamp() != nil {
				return true
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if name := journal.ClaimOf(pod, volume); name != "" {
			if entry := s.Journal.Entry(journal.Claims.Key(pod.Namespace, name)); entry != nil && s.Unprovisioned(entry.Object().GetUID()) {
				return true
			}
		}
	}
	return false
}

// resourceClaimName is not known until the claim has been made from its template, and nil if none is needed.
func resourceClaimName(pod *corev1.Pod, claim corev1.PodResourceClaim) (name *string, known bool) {
	for _, made := range pod.Status.ResourceClaimStatuses {
		if made.Name == claim.Name {
			return made.ResourceClaimName, true
		}
	}
	return claim.ResourceClaimName, claim.ResourceClaimName != nil
}
