package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
)

// namedNode is one entry of [clusters.NodesAnnotation], and the Pod that has taken it.
type namedNode struct {
	pod, node string
	taken     types.UID
}

// namedFor returns the feasible node that a Pod's workload names for it, if one is left. Each entry
// serves one Pod, so those that come later are the scheduler's to place.
func (s *Scheduler) namedFor(pod *corev1.Pod, feasible []string) (string, bool) {
	top := s.topOf(pod)
	listed := top.GetAnnotations()[clusters.NodesAnnotation]
	if listed == "" {
		return "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.named[top.GetUID()] == nil {
		for _, entry := range strings.Fields(listed) {
			name, node, named := strings.Cut(entry, "=")
			if !named {
				name, node = "", entry
			}
			s.named[top.GetUID()] = append(s.named[top.GetUID()], &namedNode{pod: name, node: node})
		}
	}
	entries := s.named[top.GetUID()]
	// A Pod that is tried again gives its entry back.
	for _, entry := range entries {
		if entry.taken == pod.UID {
			entry.taken = ""
		}
	}
	free := func(entry *namedNode) bool { return entry.taken == "" && (entry.pod == "" || entry.pod == pod.Name) }
	at := slices.IndexFunc(entries, func(entry *namedNode) bool {
		_, passes := slices.BinarySearch(feasible, entry.node)
		return free(entry) && passes
	})
	if at >= 0 {
		entries[at].taken = pod.UID
		return entries[at].node, true
	}
	// It goes elsewhere, and its entry must not wait for some later Pod.
	if at = slices.IndexFunc(entries, free); at >= 0 {
		entries[at].taken = pod.UID
	}
	return "", false
}

// topOf is the Pod's topmost controller, or the Pod itself.
func (s *Scheduler) topOf(pod *corev1.Pod) metav1.Object {
	const mostOwners = 8
	var top metav1.Object = pod
	for range mostOwners {
		owner := metav1.GetControllerOfNoCopy(top)
		if owner == nil {
			break
		}
		entry := s.Journal.ByUID(owner.UID)
		if entry == nil || entry.Object() == nil {
			break
		}
		top = entry.Object()
	}
	return top
}
