package scheduler

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Rehearsal is the scheduler's view of some Pods while it places them again. Nothing of that
// reaches the API server: their bindings are answered at the gateway, and they preempt nothing.
type Rehearsal struct {
	scheduler *Scheduler
	// real has the Pods as they are stored, and seen as the scheduler has them.
	real, seen [][]byte
}

// Rehearse starts a rehearsal of Pods that are bound. The cluster must stay at rest until it ends.
func (s *Scheduler) Rehearse(pods []*corev1.Pod) *Rehearsal {
	r := &Rehearsal{scheduler: s}
	for _, event := range s.stored(watch.Added, pods) {
		r.real = append(r.real, event.Pod)
	}
	r.seen = r.real
	s.rehearsing.Store(true)
	return r
}

func (r *Rehearsal) tell(ctx context.Context, kind watch.EventType, pods [][]byte) error {
	events := make([]gateway.PodEvent, len(pods))
	for i, pod := range pods {
		events[i] = gateway.PodEvent{Type: kind, Pod: pod}
	}
	return r.scheduler.Gateway.Inject(ctx, r.scheduler.Name, func() []gateway.PodEvent { return events })
}

// Rewind takes all of the Pods away.
func (r *Rehearsal) Rewind(ctx context.Context) error {
	s := r.scheduler
	err := r.tell(ctx, watch.Deleted, r.seen)
	r.seen = nil
	s.mu.Lock()
	clear(s.evidence.bound)
	s.mu.Unlock()
	return cmp.Or(err, s.Ping(ctx))
}

// Place gives Pods their turn, each as it was stored before it had a node. It returns the node of
// each, or nothing if one was refused.
func (r *Rehearsal) Place(ctx context.Context, unbound []*journal.Entry) (map[types.UID]string, error) {
	s, pods, values := r.scheduler, make([]*corev1.Pod, len(unbound)), make([][]byte, len(unbound))
	s.mu.Lock()
	for i, entry := range unbound {
		pods[i], values[i] = entry.Object().(*corev1.Pod), entry.Value
		delete(s.evidence.tried, nameOf(pods[i]))
		delete(s.evidence.decisions, pods[i].UID)
	}
	s.mu.Unlock()
	if err := cmp.Or(r.tell(ctx, watch.Added, values), s.awaitTried(ctx, pods)); err != nil {
		return nil, err
	}
	nodes := map[types.UID]string{}
	var placed, refused [][]byte
	for i, pod := range pods {
		nodes[pod.UID], _ = s.Placed(pod.UID)
		if nodes[pod.UID] == "" {
			refused = append(refused, values[i])
			continue
		}
		bound, err := gateway.Amend(values[i], gateway.NodeName.Set(nodes[pod.UID]))
		if err != nil {
			return nil, err
		}
		placed = append(placed, bound)
	}
	r.seen = append(r.seen, placed...)
	err := cmp.Or(r.tell(ctx, watch.Deleted, refused), r.tell(ctx, watch.Modified, placed))
	if len(refused) > 0 {
		nodes, err = nil, cmp.Or(err, s.drain(ctx))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nodes, cmp.Or(s.failure, err)
}

// End gives the scheduler back the Pods as they really are.
func (r *Rehearsal) End(ctx context.Context) error {
	defer r.scheduler.rehearsing.Store(false)
	return cmp.Or(r.Rewind(ctx), r.tell(ctx, watch.Added, r.real))
}
