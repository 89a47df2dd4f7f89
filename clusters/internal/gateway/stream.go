package gateway

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// streamKey identifies an informer. One whose watch has ended is still owed every change, since
// it will come back for them.
type streamKey struct {
	client   string
	resource journal.Resource
	// accept tells a metadata-only informer from a full one.
	accept string
}

type stream struct {
	// delivered is guarded by the gateway's lock.
	delivered journal.Mark
	// order keeps real and injected frames whole, and their resource versions in order.
	order sync.Mutex
	out   *io.PipeWriter
	// read returns the next frame, with its event's type and resource version.
	read   func(*bufio.Reader) ([]byte, watch.EventType, int64, error)
	absent func() bool
}

// tap follows a watch of a whole resource, frame by frame.
func (g *Gateway) tap(client Client, response *http.Response) {
	r := response.Request
	request, query := Parse(r), r.URL.Query()
	key := streamKey{client: client.Name, resource: journal.ResourceOf(request.Resource), accept: r.Header.Get("Accept")}
	if selector := query.Get("fieldSelector"); key.resource == journal.Pods && strings.HasPrefix(selector, "status.phase!=") {
		key.resource = journal.ActivePods
	} else if selector != "" {
		return
	}
	custom := request.Resource.Group != "" && strings.HasPrefix(string(key.resource), request.Resource.Group+"/")
	s := &stream{read: nextProtobuf, absent: client.Absent}
	switch format := response.Header.Get("Content-Type"); {
	case request.Namespace != "" || query.Get("labelSelector") != "" || custom && !client.AllWatches:
		return
	case client.AllWatches && strings.HasPrefix(format, runtime.ContentTypeJSON):
		s.read = nextJSON
	case !strings.HasPrefix(format, runtime.ContentTypeProtobuf):
		return
	}
	listing := query.Get("sendInitialEvents") == "true"
	if from, err := strconv.ParseInt(query.Get("resourceVersion"), 10, 64); err == nil && !listing {
		s.delivered = journal.Mark{Revision: from, Count: math.MaxInt}
	}
	upstream := response.Body
	response.Body, s.out = io.Pipe()
	g.mu.Lock()
	g.streams[key] = s
	g.mu.Unlock()
	g.changed.Fire()
	go func() {
		defer func() { _ = upstream.Close() }()
		_ = s.out.CloseWithError(g.relay(r.Context(), client, key, s, bufio.NewReader(upstream), listing))
	}()
}

func (g *Gateway) relay(ctx context.Context, client Client, key streamKey, s *stream, in *bufio.Reader, listing bool) error {
	for {
		frame, kind, revision, err := s.read(in)
		if err != nil {
			return err
		}
		if client.PodsLast && isPods(key) && kind == watch.Added && !listing {
			others := func(other streamKey) bool { return other.client == key.client && !isPods(other) }
			if err := errors.Join(g.journal.Reach(ctx, revision), g.awaitStreams(ctx, others)); err != nil {
				return err
			}
		}
		s.order.Lock()
		if !isPods(key) || !withheld(client, kind, frame) {
			err = s.send(frame)
		}
		g.mu.Lock()
		switch {
		case err != nil || kind == watch.Error:
		case kind == watch.Bookmark:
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

func (s *stream) send(frames []byte) error {
	_, err := s.out.Write(frames)
	if err == nil {
		// The proxy reads again only when it has sent the frames on.
		_, err = s.out.Write(nil)
	}
	return err
}

func isPods(key streamKey) bool {
	return key.resource == journal.Pods || key.resource == journal.ActivePods
}

func nextProtobuf(in *bufio.Reader) ([]byte, watch.EventType, int64, error) {
	const header = 4
	size, err := in.Peek(header)
	if err != nil {
		return nil, "", 0, err
	}
	frame := make([]byte, header+binary.BigEndian.Uint32(size))
	_, err = io.ReadFull(in, frame)
	kind, revision := readFrame(frame[header:])
	return frame, kind, revision, err
}

func nextJSON(in *bufio.Reader) ([]byte, watch.EventType, int64, error) {
	frame, err := in.ReadBytes('\n')
	if err != nil {
		return nil, "", 0, err
	}
	var event struct {
		Type   watch.EventType
		Object struct {
			Metadata struct{ ResourceVersion string }
		}
	}
	err = json.Unmarshal(frame, &event)
	revision, _ := strconv.ParseInt(event.Object.Metadata.ResourceVersion, 10, 64)
	return frame, event.Type, revision, err
}

// readFrame finds a watch event's type and resource version without decoding its object.
func readFrame(event []byte) (watch.EventType, int64) {
	const magic = len("k8s\x00")
	kind := watch.EventType(field(event, 1))
	envelope := field(field(event, 2), 1)
	if len(envelope) < magic {
		return kind, 0
	}
	metadata := field(field(envelope[magic:], 2), 1)
	revision, _ := strconv.ParseInt(string(field(metadata, 6)), 10, 64)
	return kind, revision
}

func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == want && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			return value
		}
		message = message[size:]
	}
	return nil
}
