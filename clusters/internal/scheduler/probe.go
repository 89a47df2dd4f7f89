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
	pod *corev1.Pod
	// hold, if set, keeps the scheduler in the probe's extender until it is closed.
	hold <-chan struct{}

	// passed maps each node that passed its filters to the version of the node that was seen.
	passed       map[string]string
	queued, done bool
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

// track names the probes, and notes what becomes of them until forget is called.
func (s *Scheduler) track(probes ...*probe) (forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range probes {
		s.probed++
		p.pod.Name = probePrefix + strconv.Itoa(s.probed)
		p.pod.UID = types.UID(p.pod.Name)
		s.probes[nameOf(p.pod)] = p
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, p := range probes {
			delete(s.probes, nameOf(p.pod))
		}
	}
}

func eventsOf(kind watch.EventType, probes ...*probe) []gateway.PodEvent {
	events := make([]gateway.PodEvent, len(probes))
	for i, p := range probes {
		encoded, _ := journal.Encode(p.pod) // a Pod always encodes
		events[i] = gateway.PodEvent{Type: kind, Pod: encoded}
	}
	return events
}

// send queues the probes behind every change that the journal has.
func (s *Scheduler) send(ctx context.Context, probes ...*probe) error {
	if err := s.Gateway.AwaitDelivery(ctx, s.Name); err != nil {
		return err
	}
	return s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent { return eventsOf(watch.Added, probes...) })
}

// finish waits until the probes have been tried, and takes them away.
func (s *Scheduler) finish(ctx context.Context, probes ...*probe) error {
	if err := s.until(ctx, func() bool { return !slices.ContainsFunc(probes, func(p *probe) bool { return !p.done }) }); err != nil {
		return err
	}
	return s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent { return eventsOf(watch.Deleted, probes...) })
}

// until checks the condition under the lock.
func (s *Scheduler) until(ctx context.Context, holds func() bool) error {
	return s.Changed.Until(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return holds()
	})
}

// ask returns the nodes that each Pod passes as a probe.
func (s *Scheduler) ask(ctx context.Context, pods ...*corev1.Pod) ([]map[string]string, error) {
	probes := make([]*probe, len(pods))
	for i, pod := range pods {
		probes[i] = &probe{pod: pod}
	}
	defer s.track(probes...)()
	if err := s.send(ctx, probes...); err != nil {
		return nil, err
	}
	if err := s.finish(ctx, probes...); err != nil {
		return nil, err
	}
	passed := make([]map[string]string, len(probes))
	for i, p := range probes {
		passed[i] = p.passed
	}
	return passed, nil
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
		seen, err := s.ask(ctx, sentinel(wantNodes))
		if err != nil {
			return err
		}
		if maps.Equal(seen[0], stored) {
			s.nodesSeen = mark
		}
	}
}
