package kyverno

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// watches follows what one program asks of the API server, and how far each of its watches has been
// written to its socket. It keeps Landfall's private objects out of them.
type watches struct {
	journal *journal.Journal
	changed *signal.Signal
	// traffic rises with every event and answer that the program is sent.
	traffic  atomic.Int64
	inFlight atomic.Int64
	// leads is set once it has taken its lease, which is the last step of its start.
	leads atomic.Bool

	mu   sync.Mutex
	open sets.Set[*watch]
}

// watch is the response to one watch request.
type watch struct {
	http.ResponseWriter
	all      *watches
	resource journal.Resource
	// key is set if the watch is of one object.
	key string
	// listing is set while the objects that it starts with come, in no order.
	listing bool
	partial []byte
	// delivered is guarded by the lock of all.
	delivered journal.Mark
}

func (ws *watches) follow(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer ws.changed.Fire()
		request := gateway.Parse(r)
		if request.Watch {
			ws.serveWatch(w, r, request, next)
			return
		}
		ws.inFlight.Add(1)
		defer ws.inFlight.Add(-1)
		defer ws.traffic.Add(1)
		next.ServeHTTP(w, r)
		if request.Resource.Resource == "leases" && r.Method != http.MethodGet {
			ws.leads.Store(true)
		}
	})
}

func (ws *watches) serveWatch(w http.ResponseWriter, r *http.Request, request gateway.Request, next http.Handler) {
	// Between a watch that timed out and the next, nothing would show what the program is owed.
	query := r.URL.Query()
	query.Set("timeoutSeconds", strconv.Itoa(math.MaxInt32))
	r.URL.RawQuery = query.Encode()
	out := &watch{ResponseWriter: w, all: ws, resource: journal.ResourceOf(request.Resource), listing: query.Get("sendInitialEvents") == "true"}
	from, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64)
	if !out.listing {
		out.delivered = journal.Mark{Revision: from, Count: math.MaxInt}
	}
	name, single := strings.CutPrefix(query.Get("fieldSelector"), "metadata.name=")
	if single {
		out.key = out.resource.Key(request.Namespace, name)
	}
	// The other filtered watches are of Kyverno's own leases and Deployments, and its counts of reports.
	whole := request.Namespace == "" && query.Get("fieldSelector") == "" && query.Get("labelSelector") == ""
	if (single || whole) && (out.listing || from > 0) {
		ws.mu.Lock()
		ws.open.Insert(out)
		ws.mu.Unlock()
	}
	defer func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		ws.open.Delete(out)
		ws.traffic.Add(1)
	}()
	next.ServeHTTP(out, r)
}

// owed says what the program is still to be sent, as of the journal's present revision.
func (ws *watches) owed() string {
	if ws.inFlight.Load() > 0 {
		return "is waiting for the API server"
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.open {
		var latest journal.Mark
		if w.key == "" {
			latest = ws.journal.Mark(w.resource)
		} else if entry := ws.journal.Entry(w.key); entry != nil {
			latest.Advance(entry.Revision)
		}
		if !w.delivered.Covers(latest) {
			return fmt.Sprintf("has not received the latest %s", w.resource)
		}
	}
	return ""
}

// resources lists what the program watches.
func (ws *watches) resources() []journal.Resource {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	resources := sets.New[journal.Resource]()
	for w := range ws.open {
		resources.Insert(w.resource)
	}
	return sets.List(resources)
}

// Unwrap lets the proxy flush the headers.
func (w *watch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Write passes on each event once it is whole.
func (w *watch) Write(chunk []byte) (int, error) {
	protobuf := strings.HasPrefix(w.Header().Get("Content-Type"), runtime.ContentTypeProtobuf)
	for w.partial = append(w.partial, chunk...); ; {
		size := frameSize(w.partial, protobuf)
		if size == 0 {
			return len(chunk), nil
		}
		if err := w.pass(w.partial[:size], protobuf); err != nil {
			return 0, err
		}
		w.partial = w.partial[size:]
	}
}

func (w *watch) pass(frame []byte, protobuf bool) error {
	kind, meta := readEvent(frame, protobuf)
	if !strings.Contains(meta.Namespace+"/"+meta.Name, journal.Private) {
		_, err := w.ResponseWriter.Write(frame)
		if err = errors.Join(err, http.NewResponseController(w.ResponseWriter).Flush()); err != nil {
			return err
		}
		w.all.traffic.Add(1)
	}
	revision, _ := strconv.ParseInt(meta.ResourceVersion, 10, 64)
	w.all.mu.Lock()
	switch {
	case revision == 0:
	case kind == apiwatch.Bookmark:
		w.delivered, w.listing = journal.Mark{Revision: revision, Count: math.MaxInt}, false
	case !w.listing:
		w.delivered.Advance(revision)
	}
	w.all.mu.Unlock()
	w.all.changed.Fire()
	return nil
}

const lengthPrefix = 4

// frameSize is the length of the first event, or 0 if it is not whole yet.
func frameSize(stream []byte, protobuf bool) int {
	if !protobuf {
		return bytes.IndexByte(stream, '\n') + 1
	}
	if len(stream) >= lengthPrefix {
		if size := lengthPrefix + int(binary.BigEndian.Uint32(stream)); size <= len(stream) {
			return size
		}
	}
	return 0
}

// readEvent returns empty metadata for what is no object, such as an error.
func readEvent(frame []byte, protobuf bool) (apiwatch.EventType, metav1.ObjectMeta) {
	if !protobuf {
		var event struct {
			Type   apiwatch.EventType
			Object metav1.PartialObjectMetadata
		}
		_ = json.Unmarshal(frame, &event)
		return event.Type, event.Object.ObjectMeta
	}
	var event metav1.WatchEvent
	var envelope runtime.Unknown
	var object metav1.PartialObjectMetadata
	if event.Unmarshal(frame[lengthPrefix:]) == nil && envelope.Unmarshal(bytes.TrimPrefix(event.Object.Raw, []byte("k8s\x00"))) == nil {
		_ = object.Unmarshal(envelope.Raw)
	}
	return apiwatch.EventType(event.Type), object.ObjectMeta
}
