package scheduler

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const probePrefix = journal.Private + "-probe-"

// probe is a Pod that only the scheduler sees.
type probe struct {
	// passed maps each node that passed its filters to the version of the node that was seen.
	passed map[string]string
	done   bool
}

// sentinel is tried after every other Pod in the queue, against no filter.
func sentinel(want corev1.ResourceName) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: journal.Private},
		Spec:       corev1.PodSpec{Priority: new(int32(math.MinInt32)), Containers: []corev1.Container{{Name: "probe"}}},
	}
	return asProbe(pod, unfiltered, want)
}

func asProbe(pod *corev1.Pod, profile string, want corev1.ResourceName) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.SchedulerName, pod.Spec.NodeName, pod.Spec.SchedulingGates = profile, "", nil
	pod.DeletionTimestamp, pod.Status = nil, corev1.PodStatus{Phase: corev1.PodPending}
	limits := &pod.Spec.Containers[0].Resources.Limits
	if *limits == nil {
		*limits = corev1.ResourceList{}
	}
	(*limits)[want] = resource.Quantity{}
	return pod
}

// ask sends the events and then the probes, and returns the nodes that each probe passed.
func (s *Scheduler) ask(ctx context.Context, events []gateway.PodEvent, pods ...*corev1.Pod) ([]map[string]string, error) {
	probes := make([]*probe, len(pods))
	removals := make([]gateway.PodEvent, len(pods))
	s.mu.Lock()
	for i, pod := range pods {
		s.probed++
		pod.Name = probePrefix + strconv.Itoa(s.probed)
		pod.UID = types.UID(pod.Name)
		probes[i] = &probe{}
		s.probes[nameOf(pod)] = probes[i]
		events = append(events, gateway.PodEvent{Type: watch.Added, Pod: pod})
		removals[i] = gateway.PodEvent{Type: watch.Deleted, Pod: pod}
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, pod := range pods {
			delete(s.probes, nameOf(pod))
		}
	}()
	if err := s.Gateway.AwaitDelivery(ctx, s.Name); err != nil {
		return nil, err
	}
	if err := s.Gateway.Inject(ctx, s.Name, events...); err != nil {
		return nil, err
	}
	err := s.Changed.Until(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !slices.ContainsFunc(probes, func(p *probe) bool { return !p.done })
	})
	if err != nil {
		return nil, err
	}
	passed := make([]map[string]string, len(probes))
	for i, p := range probes {
		passed[i] = p.passed
	}
	return passed, s.Gateway.Inject(ctx, s.Name, removals...)
}

// AwaitNodes returns once the scheduler's own snapshot has the latest version of every node.
func (s *Scheduler) AwaitNodes(ctx context.Context) error {
	for {
		mark := s.Journal.Mark(journal.Nodes)
		if mark == s.nodesSeen {
			return nil
		}
		stored := map[string]string{}
		for _, node := range journal.List[*corev1.Node](s.Journal, journal.Nodes) {
			stored[node.Name] = node.ResourceVersion
		}
		seen, err := s.ask(ctx, nil, sentinel(wantNodes))
		if err != nil {
			return err
		}
		if maps.Equal(seen[0], stored) {
			s.nodesSeen = mark
		}
	}
}
