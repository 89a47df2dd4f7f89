package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Refresh has every waiting Pod tried again if anything changed since it last was, and reports
// whether it did. The scheduler itself retries only on changes that might help, and after a
// backoff, so its last word on a Pod can describe a cluster that no longer exists.
func (s *Scheduler) Refresh(ctx context.Context) (bool, error) {
	if err := s.AwaitNodes(ctx); err != nil {
		return false, err
	}
	world := s.Journal.Activity().World
	s.mu.Lock()
	stale := slices.ContainsFunc(s.waiting(s.evidence.attempts), func(pod *corev1.Pod) bool {
		logged, verdict := s.evidence.verdicts[nameOf(pod)], verdictOn(pod)
		return world != s.refreshed || verdict == nil || logged != "" && logged != verdict.Message || pod.Status.NominatedNodeName != ""
	})
	s.mu.Unlock()
	if !stale {
		return false, nil
	}
	s.refreshed = world
	return true, s.requeue(ctx)
}

func (s *Scheduler) waiting(underWay map[string]*attempt) []*corev1.Pod {
	return slices.DeleteFunc(journal.List[*corev1.Pod](s.Journal, journal.Pods), func(pod *corev1.Pod) bool {
		return !s.Responsible(pod) || underWay[nameOf(pod)] != nil
	})
}

// requeue shows the scheduler each waiting Pod as deleted and added. Were it to retry one by itself
// meanwhile, it would give up the room that it had reserved and place the Pod twice. So a first
// probe holds its loop until a second, behind the Pods, has reached its queue.
func (s *Scheduler) requeue(ctx context.Context) error {
	hold := make(chan struct{})
	release := sync.OnceFunc(func() { close(hold) })
	defer release()
	brake, last := &probe{pod: sentinel(wantNames), hold: hold}, &probe{pod: sentinel(wantNames)}
	defer s.track(brake, last)()
	if err := s.send(ctx, brake); err != nil {
		return err
	}
	// The log is in order, so with the probe's line it has shown every earlier attempt. Without a
	// node the probe ends before its extender, and no Pod can be placed.
	var underWay map[string]*attempt
	err := s.until(ctx, func() bool {
		underWay = maps.Clone(s.evidence.attempts)
		return brake.done || underWay[nameOf(brake.pod)] != nil
	})
	if err != nil {
		return err
	}
	if err := s.Journal.Sync(ctx); err != nil {
		return err
	}
	err = s.Gateway.Inject(ctx, s.Name, func() (events []gateway.PodEvent) {
		for _, pod := range s.waiting(underWay) {
			if entry := s.Journal.ByUID(pod.UID); entry != nil {
				events = append(events, gateway.PodEvent{Type: watch.Deleted, Pod: entry.Value}, gateway.PodEvent{Type: watch.Added, Pod: entry.Value})
			}
		}
		return append(events, eventsOf(watch.Added, last)...)
	})
	if err != nil {
		return err
	}
	if err := s.until(ctx, func() bool { return last.queued }); err != nil {
		return err
	}
	release()
	return s.finish(ctx, brake, last)
}
