package kind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const events journal.Resource = "events"

// store is what [starts] reads of a journal.
type store interface {
	Entry(key string) *journal.Entry
	Entries(resource journal.Resource) []*journal.Entry
}

// starts says why bound Pods do not start, from their statuses and from the kubelets' Events.
type starts struct {
	store    store
	patience time.Duration
	// wake is called when a Pod's time runs out, which no change in the cluster shows.
	wake func()

	mu sync.Mutex
	// unready has when each Pod was first seen bound and not ready.
	unready map[types.UID]time.Time
}

func newStarts(from store, patience time.Duration, wake func()) *starts {
	return &starts{store: from, patience: patience, wake: wake, unready: map[types.UID]time.Time{}}
}

// StartProblem implements [control.Kubelets].
func (s *starts) StartProblem(pod *corev1.Pod) string {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.ContainersReady && condition.Status == corev1.ConditionTrue
	})
	if pod.Spec.NodeName == "" || ready || journal.Finished(pod) {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.unready, pod.UID)
		return ""
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting == nil || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing" {
			continue
		}
		if named, exists := s.subject(pod, waiting.Message); !named || !exists {
			return fmt.Sprintf("container %s: %s: %s", status.Name, waiting.Reason, waiting.Message)
		}
	}
	last := "the kubelet gives no reason"
	for _, event := range s.eventsOf(pod.UID) {
		last = event.Reason + ": " + event.Message
		if named, exists := s.subject(pod, event.Message); named && !exists && event.Reason == "FailedMount" {
			return last
		}
	}
	if s.overdue(pod.UID) {
		return fmt.Sprintf("it is not ready after %s: %s", s.patience, last)
	}
	return ""
}

var notFound = regexp.MustCompile(`(configmap|secret) "([^"]+)" not found`)

// subject looks up the object that a kubelet says it lacks. If that exists by now, the complaint is
// an old one, and the kubelet will try again.
func (s *starts) subject(pod *corev1.Pod, complaint string) (named, exists bool) {
	match := notFound.FindStringSubmatch(complaint)
	if match == nil {
		return false, false
	}
	// A controller is about to write this one in a new namespace.
	return true, match[2] == "kube-root-ca.crt" || s.store.Entry(journal.Resource(match[1]+"s").Key(pod.Namespace, match[2])) != nil
}

// eventsOf returns what the kubelet said of a Pod, with warnings last and each sort in order.
func (s *starts) eventsOf(pod types.UID) []*corev1.Event {
	return s.events(func(event *corev1.Event) bool { return event.InvolvedObject.UID == pod })
}

func (s *starts) events(wanted func(*corev1.Event) bool) (found []*corev1.Event) {
	entries := s.store.Entries(events)
	slices.SortFunc(entries, func(a, b *journal.Entry) int { return cmp.Compare(a.Revision, b.Revision) })
	for _, entry := range entries {
		// Every Pod is warned that there is no cluster DNS.
		event, ok := entry.Object().(*corev1.Event)
		if ok && event.Source.Component == "kubelet" && event.Reason != "MissingClusterDNS" && wanted(event) {
			found = append(found, event)
		}
	}
	slices.SortStableFunc(found, func(a, b *corev1.Event) int { return strings.Compare(a.Type, b.Type) })
	return found
}

func (s *starts) overdue(pod types.UID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	since, seen := s.unready[pod]
	if !seen {
		s.unready[pod] = time.Now()
		time.AfterFunc(s.patience, s.wake)
	}
	return seen && time.Since(since) >= s.patience
}
