package gateway

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// PodEvent is an event that the API server did not send.
type PodEvent struct {
	Type watch.EventType
	// Pod is encoded as the API server stores it.
	Pod []byte
}

// Inject adds events to a client's watch of Pods, after every real one that it has been sent.
// Nobody else sees them: no policy, quota or controller. The events are asked for while the watch
// stands still and the journal is not behind it, so none has to describe a Pod as it no longer is.
func (g *Gateway) Inject(ctx context.Context, client string, events func() []PodEvent) error {
	return g.inject(ctx, client, isPods, events)
}

// InjectObjects is Inject for new versions of objects of any built-in resource, encoded as the API server stores them.
func (g *Gateway) InjectObjects(ctx context.Context, client string, resource journal.Resource, objects [][]byte) error {
	events := make([]PodEvent, len(objects))
	for i, object := range objects {
		events[i] = PodEvent{Type: watch.Modified, Pod: object}
	}
	return g.inject(ctx, client, func(key streamKey) bool { return key.resource == resource }, func() []PodEvent { return events })
}

func (g *Gateway) inject(ctx context.Context, client string, into func(streamKey) bool, events func() []PodEvent) error {
	var failure error
	err := g.changed.Until(ctx, func() bool {
		s := g.streamOf(client, into)
		if s == nil {
			return false
		}
		s.order.Lock()
		defer s.order.Unlock()
		if failure = g.journal.Reach(ctx, s.delivered.Revision); failure != nil {
			return true
		}
		var frames []byte
		if frames, failure = encodeEvents(events(), s.delivered.Revision); failure != nil {
			return true
		}
		// A watch that has just ended is opened again.
		return len(frames) == 0 || s.send(frames) == nil
	})
	return errors.Join(err, failure)
}

func (g *Gateway) streamOf(client string, wanted func(streamKey) bool) *stream {
	g.mu.Lock()
	defer g.mu.Unlock()
	for key, s := range g.streams {
		if key.client == client && wanted(key) && s.delivered.Revision > 0 {
			return s
		}
	}
	return nil
}

func encodeEvents(events []PodEvent, revision int64) ([]byte, error) {
	var frames []byte
	for _, event := range events {
		// The informer resumes from the last version that it saw, so that must be a real one.
		object, err := Amend(event.Pod, ResourceVersion.Set(strconv.FormatInt(revision, 10)))
		if err != nil {
			return nil, err
		}
		frame, err := (&metav1.WatchEvent{Type: string(event.Type), Object: runtime.RawExtension{Raw: object}}).Marshal()
		if err != nil {
			return nil, err
		}
		frames = append(binary.BigEndian.AppendUint32(frames, uint32(len(frame))), frame...)
	}
	return frames, nil
}

// withheld reports whether an event is about a Pod with no node that the client is not to see.
// Its removal is always told, in case the client saw it earlier.
func withheld(client Client, e event) bool {
	if client.Shows == nil || e.Type != watch.Added && e.Type != watch.Modified {
		return false
	}
	return len(NodeName.in(e.message)) == 0 && !client.Shows(e.Object.UID)
}
