package scheduler

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
)

const (
	extenderPath = "/landfall"
	filterVerb   = "filter"
	preemptVerb  = "preempt"
)

// serveFilter notes the nodes that a probe passed, and rejects them all, so that it is never bound.
func (s *Scheduler) serveFilter(w http.ResponseWriter, r *http.Request) {
	var args struct {
		Pod       metav1.PartialObjectMetadata
		NodeNames []string
		Nodes     metav1.PartialObjectMetadataList
	}
	if err := json.NewDecoder(r.Body).Decode(&args); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	passed := map[string]string{}
	for _, name := range args.NodeNames {
		passed[name] = ""
	}
	for _, node := range args.Nodes.Items {
		passed[node.Name] = node.ResourceVersion
	}
	var hold <-chan struct{}
	s.mu.Lock()
	if probe := s.probes[args.Pod.Namespace+"/"+args.Pod.Name]; probe != nil && !probe.done {
		probe.passed, hold = passed, probe.hold
	}
	s.mu.Unlock()
	if hold != nil {
		<-hold
	}
	_, _ = w.Write([]byte("{}"))
}

type victims struct {
	Pods             []struct{ UID types.UID }
	NumPDBViolations int64
}

// servePreempt notes the candidates for preemption, and returns them as they came.
func (s *Scheduler) servePreempt(w http.ResponseWriter, r *http.Request) {
	var args struct {
		Pod                   metav1.PartialObjectMetadata
		NodeNameToMetaVictims map[string]victims
	}
	if err := json.NewDecoder(r.Body).Decode(&args); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	costs := map[string]string{}
	for node, candidate := range args.NodeNameToMetaVictims {
		costs[node] = s.cost(candidate)
	}
	s.mu.Lock()
	s.evidence.order++
	s.evidence.preemptions[args.Pod.UID] = preemption{order: s.evidence.order, costs: costs}
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(struct{ NodeNameToMetaVictims map[string]victims }{args.NodeNameToMetaVictims})
}

// cost is equal for two candidates when only their victims' start times could tell them apart.
func (s *Scheduler) cost(candidate victims) string {
	var priorities []int32
	for _, victim := range candidate.Pods {
		if entry := s.Journal.ByUID(victim.UID); entry != nil {
			if pod, ok := entry.Object().(*corev1.Pod); ok {
				priorities = append(priorities, corev1helpers.PodPriority(pod))
			}
		}
	}
	slices.Sort(priorities)
	return fmt.Sprint(candidate.NumPDBViolations, priorities)
}
