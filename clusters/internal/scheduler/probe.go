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
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const probePrefix = journal.Private + "-probe-"

// probe is a Pod that only the scheduler sees.
type probe struct {
	namespace string
	// pod is encoded as the API server stores it.
	pod []byte
	// passed maps each node that passed its filters to the version of the node that was seen.
	passed map[string]string
	// victims are the Pods that it could preempt, on any node.
	victims []types.UID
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

func (s *Scheduler) notePassed(args extenderv1.ExtenderArgs) {
	passed := map[string]string{}
	for _, name := range ptr.Deref(args.NodeNames, nil) {
		passed[name] = ""
	}
	for _, node := range ptr.Deref(args.Nodes, corev1.NodeList{}).Items {
		passed[node.Name] = node.ResourceVersion
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.probes[nameOf(args.Pod)]; p != nil && p.passed == nil {
		p.passed = passed
	}
}

func (s *Scheduler) noteVictims(args extenderv1.ExtenderPreemptionArgs) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.probes[nameOf(args.Pod)]
	if p == nil {
		return
	}
	for _, victims := range args.NodeNameToMetaVictims {
		for _, victim := range victims.Pods {
			p.victims = append(p.victims, types.UID(victim.UID))
		}
	}
}

// run queues the probes behind every change that the journal has, waits until they have been
// tried, and takes them away.
func (s *Scheduler) run(ctx context.Context, probes []*probe) error {
	names, events := make([]string, len(probes)), make([]gateway.PodEvent, len(probes))
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, name := range names {
			delete(s.probes, name)
			delete(s.evidence.tried, name)
		}
	}()
	for i, p := range probes {
		s.mu.Lock()
		s.probed++
		name := probePrefix + strconv.Itoa(s.probed)
		names[i] = p.namespace + "/" + name
		s.probes[names[i]] = p
		s.mu.Unlock()
		named, err := gateway.Amend(p.pod, gateway.Name.Set(name), gateway.UID.Set(name), gateway.NominatedNode.Set(""))
		if err != nil {
			return err
		}
		events[i] = gateway.PodEvent{Type: watch.Added, Pod: named}
	}
	if err := s.Gateway.AwaitDelivery(ctx, s.Name); err != nil {
		return err
	}
	if err := s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent { return events }); err != nil {
		return err
	}
	untried := func(name string) bool { return !s.evidence.tried[name] }
	if err := s.until(ctx, func() bool { return !slices.ContainsFunc(names, untried) }); err != nil {
		return err
	}
	for i := range events {
		events[i].Type = watch.Deleted
	}
	return s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent { return events })
}

// ask returns the nodes that each Pod passes as a probe.
func (s *Scheduler) ask(ctx context.Context, pods ...*corev1.Pod) ([]map[string]string, error) {
	probes := make([]*probe, len(pods))
	for i, pod := range pods {
		encoded, err := journal.Encode(pod)
		if err != nil {
			return nil, err
		}
		probes[i] = &probe{namespace: pod.Namespace, pod: encoded}
	}
	if err := s.run(ctx, probes); err != nil {
		return nil, err
	}
	passed := make([]map[string]string, len(probes))
	for i, p := range probes {
		passed[i] = p.passed
	}
	return passed, nil
}

// Prospect is what would come of a waiting Pod's turn.
type Prospect struct {
	Fits bool
	// Victims are the Pods that it could preempt, if it does not fit.
	Victims []types.UID
}

// Prospects tries a twin of each Pod, which changes nothing. The scheduler must be logging scores.
func (s *Scheduler) Prospects(ctx context.Context, pods []*corev1.Pod) ([]Prospect, error) {
	prospects := make([]Prospect, len(pods))
	var probes []*probe
	var asked []*Prospect
	for i, pod := range pods {
		entry := s.Journal.ByUID(pod.UID)
		if entry == nil {
			return make([]Prospect, len(pods)), nil
		}
		// A twin has another name, so it cannot use the claims that were made for the Pod, and the
		// scheduler would not even queue it.
		prospects[i].Fits = len(pod.Spec.ResourceClaims) > 0 ||
			slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Ephemeral != nil })
		if !prospects[i].Fits {
			probes, asked = append(probes, &probe{namespace: pod.Namespace, pod: entry.Value}), append(asked, &prospects[i])
		}
	}
	if err := s.run(ctx, probes); err != nil {
		return nil, err
	}
	for i, p := range probes {
		asked[i].Fits = len(p.passed) > 0
		if !asked[i].Fits {
			asked[i].Victims = p.victims
		}
	}
	return prospects, nil
}

// until checks the condition under the lock.
func (s *Scheduler) until(ctx context.Context, holds func() bool) error {
	return s.Changed.Until(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return holds()
	})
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
