package scheduler

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Steering decides what the scheduler leaves to chance. It is asked one thing at a time.
type Steering interface {
	// Sample returns the place in a list of feasible nodes from which that many are scored.
	Sample(pod *corev1.Pod, list []string, size int) int
	// Node picks one of the sorted nodes that have the top score, or the cheapest victims.
	Node(pod *corev1.Pod, best []string, preempting bool) string
	// Favourite is asked in place of Node while scores are not logged. Ties go to that node, or to
	// the next by name.
	Favourite() string
	// Unsteered hears that the scheduler had options that Landfall cannot offer.
	Unsteered()
}

func (s *Scheduler) steerer() Steering {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steering
}

func (s *Scheduler) steered() bool { return s.steerer() != nil }

func (s *Scheduler) shows(pod types.UID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steering == nil || s.shown[pod]
}

// Waiting lists the Pods that wait for this scheduler, in no order.
func (s *Scheduler) Waiting() []*corev1.Pod {
	return slices.DeleteFunc(journal.List[*corev1.Pod](s.Journal, journal.Pods), func(pod *corev1.Pod) bool { return !s.Responsible(pod) })
}

// Steer hides every waiting Pod from the scheduler, until [Scheduler.Try] shows it. With nil it
// shows them all again, and the scheduler tries each afresh.
func (s *Scheduler) Steer(ctx context.Context, steering Steering) error {
	if s.steered() == (steering != nil) {
		return nil
	}
	if err := s.Journal.Sync(ctx); err != nil {
		return err
	}
	event, waiting := watch.Added, 0
	if steering != nil {
		event = watch.Deleted
	}
	err := s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent {
		s.mu.Lock()
		s.steering = steering
		s.mu.Unlock()
		pods := s.Waiting()
		waiting = len(pods)
		return s.stored(event, pods)
	})
	if err != nil || waiting == 0 {
		return err
	}
	return s.drain(ctx)
}

// Try gives Pods their turn, in order, and returns once each has been bound or refused. Those that
// were refused are hidden again, or the scheduler would retry them whenever it saw fit.
func (s *Scheduler) Try(ctx context.Context, pods []*corev1.Pod) error {
	before := s.failedAttempts()
	if err := s.try(ctx, pods); err != nil || len(pods) == 1 || s.failedAttempts() == before {
		return err
	}
	// A Pod whose binding failed took up room for a while, which the next may or may not have met.
	for _, pod := range pods {
		if now, exists := journal.Get[*corev1.Pod](s.Journal, journal.Pods, pod.Namespace, pod.Name); exists && s.Responsible(now) {
			if err := s.try(ctx, []*corev1.Pod{now}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scheduler) failedAttempts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evidence.failures
}

func (s *Scheduler) try(ctx context.Context, pods []*corev1.Pod) error {
	if err := s.Gateway.AwaitDelivery(ctx, s.Name); err != nil {
		return err
	}
	err := s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, pod := range pods {
			s.shown[pod.UID] = true
			delete(s.evidence.tried, nameOf(pod))
		}
		return s.stored(watch.Added, pods)
	})
	if err != nil {
		return err
	}
	if err := s.awaitTried(ctx, pods); err != nil {
		return err
	}
	return s.hide(ctx, pods)
}

func (s *Scheduler) awaitTried(ctx context.Context, left []*corev1.Pod) error {
	return s.until(ctx, func() bool {
		for len(left) > 0 && (s.evidence.tried[nameOf(left[0])] || !s.wanted(left[0].UID)) {
			left = left[1:]
		}
		return len(left) == 0
	})
}

// wanted is false once a Pod has been deleted or lacks a claim, since the scheduler may then never finish with it.
func (s *Scheduler) wanted(pod types.UID) bool {
	entry := s.Journal.ByUID(pod)
	return entry != nil && entry.Object().GetDeletionTimestamp() == nil && !s.lacksClaim(entry.Object().(*corev1.Pod))
}

func (s *Scheduler) hide(ctx context.Context, pods []*corev1.Pod) error {
	if err := s.Journal.Sync(ctx); err != nil {
		return err
	}
	var refused []*corev1.Pod
	err := s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent {
		refused = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			now, exists := journal.Get[*corev1.Pod](s.Journal, journal.Pods, pod.Namespace, pod.Name)
			return !exists || now.Spec.NodeName != ""
		})
		s.mu.Lock()
		defer s.mu.Unlock()
		clear(s.shown)
		return s.stored(watch.Deleted, refused)
	})
	if err == nil && len(refused) > 0 {
		err = s.drain(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.evidence.bound)
	for _, pod := range refused {
		if c := s.evidence.cycles[pod.UID]; c != nil {
			c.node = ""
		}
	}
	return cmp.Or(s.failure, err)
}

// drain returns once the scheduler has finished with every Pod that it has been sent.
func (s *Scheduler) drain(ctx context.Context) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	return s.until(ctx, func() bool { return len(s.evidence.underWay) == 0 })
}

// stored makes events of the Pods as they are stored now, byte for byte.
func (s *Scheduler) stored(event watch.EventType, pods []*corev1.Pod) (events []gateway.PodEvent) {
	for _, pod := range pods {
		if entry := s.Journal.ByUID(pod.UID); entry != nil {
			events = append(events, gateway.PodEvent{Type: event, Pod: entry.Value})
		}
	}
	return events
}

// Age has the scheduler believe that bound Pods started in this order. Of victims that have the
// same priority, it spares those that started first.
func (s *Scheduler) Age(ctx context.Context, pods []*corev1.Pod) error {
	events := s.stored(watch.Modified, pods)
	for i := range events {
		started, err := new(metav1.Unix(int64(i+1), 0)).Marshal()
		if err != nil {
			return err
		}
		if events[i].Pod, err = gateway.Amend(events[i].Pod, gateway.StartTime.Set(string(started))); err != nil {
			return err
		}
	}
	if err := s.Gateway.Inject(ctx, s.Name, func() []gateway.PodEvent { return events }); err != nil {
		return err
	}
	return s.Ping(ctx)
}
