package gateway

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// streamKey identifies an informer. One whose watch has ended is still waited for, since it will
// come back for every change.
type streamKey struct {
	client   string
	resource journal.Resource
	// accept tells a metadata-only informer from a full one.
	accept string
	// object is the key in etcd of the only one that is watched, if any.
	object string
	// only is set for a watch that no other takes the place of.
	only *http.Request
}

type stream struct {
	// delivered is guarded by the gateway's lock.
	delivered journal.Mark
	// order keeps real and injected frames whole, and their resource versions in order.
	order  sync.Mutex
	out    *io.PipeWriter
	absent func() bool
}

// keyOf reports whether the journal can tell what the watch has to deliver: it is of a whole
// resource, of all Pods that have not finished, or of one object.
func keyOf(client *admitted, r *http.Request) (streamKey, bool) {
	request, query := Parse(r), r.URL.Query()
	key := streamKey{client: client.Name, resource: journal.ResourceOf(request.Resource), accept: r.Header.Get("Accept")}
	selector := query.Get("fieldSelector")
	if client.StopsWatches {
		key.only = r
		if name, single := strings.CutPrefix(selector, "metadata.name="); single {
			key.object = key.resource.Key(request.Namespace, name)
			return key, true
		}
	}
	if key.resource == journal.Pods && strings.HasPrefix(selector, "status.phase!=") {
		key.resource, selector = journal.ActivePods, ""
	}
	if key.resource == journal.Pods && selector == "spec.nodeName!=" {
		key.resource, selector = journal.BoundPods, ""
	}
	custom := request.Resource.Group != "" && strings.HasPrefix(string(key.resource), request.Resource.Group+"/")
	return key, selector == "" && request.Namespace == "" && query.Get("labelSelector") == "" && (!custom || client.AllWatches)
}

// tap follows a watch event by event, if it can.
func (g *Gateway) tap(client *admitted, response *http.Response) {
	r, upstream, query := response.Request, response.Body, response.Request.URL.Query()
	key, followed := keyOf(client, r)
	events := protobufEvents
	if !strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		events, followed = jsonEvents, followed && client.AllWatches
	}
	s := &stream{absent: client.Absent}
	listing := query.Get("sendInitialEvents") == "true"
	if from, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64); from > 0 && !listing {
		s.delivered = journal.Mark{Revision: from, Count: math.MaxInt}
	} else if !listing && client.StopsWatches {
		// It starts with the objects as they are, in no order, and nothing marks their end.
		followed = false
	}
	relayed := followed || client.NoPrivate
	if relayed {
		response.Body, s.out = io.Pipe()
	}
	g.update(func() {
		client.watched, client.blind = client.watched.Clone().Insert(key.resource), client.blind || !relayed
		if followed && g.clients[client.Name] == client {
			g.streams[key] = s
		}
	})
	if !relayed {
		return
	}
	go func() {
		_ = s.out.CloseWithError(g.relay(r.Context(), client, key, s, events(upstream), listing))
		_ = upstream.Close()
		if client.StopsWatches {
			g.update(func() {
				delete(g.streams, key)
				client.sent++
			})
		}
	}()
}

func (g *Gateway) relay(ctx context.Context, client *admitted, key streamKey, s *stream, next func() (event, error), listing bool) error {
	for {
		e, err := next()
		if err != nil {
			return err
		}
		revision, _ := strconv.ParseInt(e.Object.ResourceVersion, 10, 64)
		hidden := client.NoPrivate && strings.Contains(e.Object.Namespace+"/"+e.Object.Name, journal.Private)
		if client.PodsLast && isPods(key) && e.Type == watch.Added && !listing {
			others := func(other streamKey) bool { return other.client == key.client && !isPods(other) }
			if err := errors.Join(g.journal.Reach(ctx, revision), g.awaitStreams(ctx, others)); err != nil {
				return err
			}
		}
		s.order.Lock()
		hidden = hidden || isPods(key) && withheld(client.Client, e)
		if !hidden {
			err = s.send(e.frame)
		}
		g.mu.Lock()
		if !hidden {
			client.sent++
		}
		switch {
		case err != nil || e.Type == watch.Error || revision == 0:
		case e.Type == watch.Bookmark:
			// The objects that a watch starts with come in no order, and a bookmark ends them.
			s.delivered, listing = journal.Mark{Revision: revision, Count: math.MaxInt}, false
		case !listing:
			s.delivered.Advance(revision)
		}
		g.mu.Unlock()
		s.order.Unlock()
		g.changed.Fire()
		if err != nil {
			return err
		}
	}
}

// send returns once the frames have left the gateway: the proxy reads again only when it has sent them on.
func (s *stream) send(frames []byte) error {
	_, err := s.out.Write(frames)
	if err == nil {
		_, err = s.out.Write(nil)
	}
	return err
}

func isPods(key streamKey) bool {
	return key.resource == journal.Pods || key.resource == journal.ActivePods
}
