package gateway

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// bench is a gateway between one client and an API server that does nothing until the test says.
type bench struct {
	*Gateway
	gomega.Gomega
	t       *testing.T
	client  *http.Client
	arrived chan *exchange
}

// exchange is a request that has reached the API server.
type exchange struct {
	*http.Request
	w        http.ResponseWriter
	end      chan struct{}
	response chan *http.Response
	next     func() (event, error)
}

func newBench(t *testing.T, client Client) *bench {
	b := &bench{Gomega: gomega.NewWithT(t), t: t, arrived: make(chan *exchange)}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{Request: r, w: w, end: make(chan struct{})}
		b.arrived <- x
		select {
		case <-x.end:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(upstream.Close)
	authority, err := pki.NewAuthority("test")
	b.must(err)
	changed := &signal.Signal{}
	b.Gateway, err = Start(authority, &rest.Config{Host: upstream.URL}, journaltest.Open(t, changed), changed)
	b.must(err)
	t.Cleanup(func() { _ = b.Close() })
	client.Name = "program"
	config, err := b.Admit(client)
	b.must(err)
	b.client, err = rest.HTTPClientFor(config)
	b.must(err)
	b.Open()
	b.store("secrets", "", "first")
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	b.Expect(err).NotTo(gomega.HaveOccurred())
}

func (b *bench) send(ctx context.Context, method, path string) *exchange {
	request, err := http.NewRequestWithContext(ctx, method, b.url+path, nil)
	b.must(err)
	response := make(chan *http.Response, 1)
	go func() {
		answer, _ := b.client.Do(request) //nolint:bodyclose // The context ends it.
		response <- answer
	}()
	x := <-b.arrived
	x.response = response
	return x
}

// accept answers a watch, and returns once the client knows.
func (b *bench) accept(x *exchange, format string) *exchange {
	x.w.Header().Set("Content-Type", format)
	b.must(http.NewResponseController(x.w).Flush())
	events := jsonEvents
	if format == runtime.ContentTypeProtobuf {
		events = protobufEvents
	}
	x.next = events((<-x.response).Body)
	return x
}

func (b *bench) watch(path, format string) *exchange {
	return b.accept(b.send(b.t.Context(), http.MethodGet, path+"&watch=true"), format)
}

// store changes the journal alone, and returns the new revision.
func (b *bench) store(resource journal.Resource, namespace, name string) int64 {
	journaltest.Store(b.t, b.journal, resource, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
	return b.journal.Revision()
}

func (b *bench) write(x *exchange, frames []byte) {
	_, err := x.w.Write(frames)
	b.must(err)
	b.must(http.NewResponseController(x.w).Flush())
}

func jsonFrame(kind watch.EventType, name string, revision int64) []byte {
	return fmt.Appendf(nil, `{"type":%q,"object":{"metadata":{"name":%q,"resourceVersion":"%d"}}}`+"\n", kind, name, revision)
}

func (b *bench) podEvent(name string) []PodEvent {
	pod, err := journal.Encode(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}})
	b.must(err)
	return []PodEvent{{Type: watch.Added, Pod: pod}}
}

func (b *bench) podFrame(name string, revision int64) []byte {
	frame, err := encodeEvents(b.podEvent(name), revision)
	b.must(err)
	return frame
}

func (b *bench) receives(x *exchange, name string) {
	b.t.Helper()
	e, err := x.next()
	b.must(err)
	b.Expect(e.Object.Name).To(gomega.Equal(name))
}

func (b *bench) waitsFor(reason string) {
	b.t.Helper()
	b.Expect(b.Status().Reason).To(gomega.ContainSubstring(reason))
}

// settles fails by the test's timeout if the gateway's signal is missed.
func (b *bench) settles() {
	b.t.Helper()
	b.must(b.changed.Until(b.t.Context(), func() bool { return b.Status().Client == "" }))
}

func TestARequestIsWorkUntilItIsAnswered(t *testing.T) {
	b := newBench(t, Client{Identity: As("jane", "staff")})
	before := b.Status()
	x := b.send(t.Context(), http.MethodPost, "/api/v1/namespaces/shop/pods")
	b.Expect(x.Header.Get("Impersonate-User") + " " + x.Header.Get("Impersonate-Group")).To(gomega.Equal("jane staff"))
	b.waitsFor("is waiting for the API server")
	b.Expect(b.Status("another").Client).To(gomega.BeEmpty())
	close(x.end)
	b.settles()
	b.Expect(b.Status()).NotTo(gomega.Equal(before), "a request between two readings must show")
}

func TestALeaseIsNoWorkAndShowsWhoLeads(t *testing.T) {
	b := newBench(t, Client{})
	x := b.send(t.Context(), http.MethodPost, "/apis/coordination.k8s.io/v1/namespaces/a/leases")
	b.Expect(b.Status().Client).To(gomega.BeEmpty())
	b.Expect(b.Seen("program").Leads).To(gomega.BeFalse())
	close(x.end)
	b.must(b.changed.Until(t.Context(), func() bool { return b.Seen("program").Leads }))
}

func TestAWatchIsWaitedForFromItsRequestToItsLastEvent(t *testing.T) {
	b := newBench(t, Client{})
	x := b.send(t.Context(), http.MethodGet, "/api/v1/pods?watch=true&resourceVersion=1")
	revision := b.store(journal.Pods, "", "web")
	b.waitsFor("is waiting for the API server")
	b.accept(x, runtime.ContentTypeProtobuf)
	frame := b.podFrame("web", revision)
	b.write(x, frame[:len(frame)-1])
	b.waitsFor("has not received the latest pods")
	told := b.Seen("program").Told
	b.write(x, frame[len(frame)-1:])
	b.settles()
	b.Expect(b.Seen("program").Told).To(gomega.BeNumerically(">", told))
	b.receives(x, "web")

	close(x.end)
	_, err := x.next()
	b.Expect(err).To(gomega.HaveOccurred())
	b.store(journal.Pods, "", "missed")
	b.waitsFor("has not received the latest pods")
	b.Dismiss("program")
	b.settles()
}

func TestEveryChangeOfATransactionIsWaitedFor(t *testing.T) {
	b := newBench(t, Client{AllWatches: true})
	x := b.watch("/apis/a.io/v1/things?resourceVersion=1", runtime.ContentTypeJSON)
	const things journal.Resource = "a.io/things"
	b.must(b.journal.Write(t.Context(), journal.Write{Key: things.Key("", "a")}, journal.Write{Key: things.Key("", "b")}))
	b.must(b.journal.Sync(t.Context()))
	// The event with no object is relayed only after the first has been counted.
	b.write(x, append(jsonFrame(watch.Deleted, "a", 2), jsonFrame(watch.Error, "", 0)...))
	b.receives(x, "a")
	b.receives(x, "")
	b.waitsFor("has not received the latest a.io/things")
	b.write(x, jsonFrame(watch.Deleted, "b", 2))
	b.settles()
}

func TestInitialEventsProveNothingUntilTheirBookmark(t *testing.T) {
	b := newBench(t, Client{AllWatches: true})
	older, newer := b.store("configmaps", "", "older"), b.store("configmaps", "", "newer")
	x := b.watch("/api/v1/configmaps?sendInitialEvents=true", runtime.ContentTypeJSON)
	b.write(x, append(jsonFrame(watch.Added, "newer", newer), jsonFrame(watch.Added, "older", older)...))
	b.receives(x, "newer")
	b.receives(x, "older")
	b.waitsFor("has not received the latest configmaps")
	b.write(x, jsonFrame(watch.Bookmark, "", newer))
	b.settles()
}

func TestANewPodWaitsForASlowerWatch(t *testing.T) {
	b := newBench(t, Client{PodsLast: true})
	nodes := b.watch("/api/v1/nodes?resourceVersion=1", runtime.ContentTypeProtobuf)
	pods := b.watch("/api/v1/pods?resourceVersion=1", runtime.ContentTypeProtobuf)
	node, pod := b.store(journal.Nodes, "", "node"), b.store(journal.Pods, "", "web")
	b.write(pods, b.podFrame("web", pod))
	b.must(b.Inject(t.Context(), "program", func() []PodEvent { return b.podEvent("probe") }))
	b.receives(pods, "probe")
	b.Consistently(func() int64 { return b.Seen("program").Told }, "50ms").Should(gomega.BeEquivalentTo(2), "the two watches' answers")
	b.write(nodes, b.podFrame("node", node))
	b.receives(pods, "web")
	b.settles()
}

func TestAPodThatIsNotShownCountsAsDelivered(t *testing.T) {
	b := newBench(t, Client{Shows: func(pod types.UID) bool { return pod == "shown" }})
	x := b.watch("/api/v1/pods?resourceVersion=1", runtime.ContentTypeProtobuf)
	b.write(x, b.podFrame("withheld", b.store(journal.Pods, "", "withheld")))
	b.settles()
	b.write(x, b.podFrame("shown", b.store(journal.Pods, "", "shown")))
	b.receives(x, "shown")
}

func TestAClientThatStopsWatches(t *testing.T) {
	b := newBench(t, Client{AllWatches: true, StopsWatches: true})
	ctx, stop := context.WithCancel(t.Context())
	const path = "/api/v1/namespaces/a/configmaps?resourceVersion=1&fieldSelector=metadata.name%3Dsettings"
	fast := b.watch(path, runtime.ContentTypeJSON)
	slow := b.accept(b.send(ctx, http.MethodGet, path+"&watch=true&timeoutSeconds=5"), runtime.ContentTypeJSON)
	b.Expect(slow.URL.Query().Get("timeoutSeconds")).NotTo(gomega.Equal("5"))
	b.store("configmaps", "a", "another")
	b.Expect(b.Status().Client).To(gomega.BeEmpty())
	b.write(fast, jsonFrame(watch.Added, "settings", b.store("configmaps", "a", "settings")))
	b.receives(fast, "settings")
	b.waitsFor("has not received the latest configmaps")
	stop()
	b.settles()
}

func TestPrivateObjectsAreKeptFromAClient(t *testing.T) {
	b := newBench(t, Client{AllWatches: true, NoPrivate: true})
	x := b.watch("/api/v1/namespaces?resourceVersion=1", runtime.ContentTypeJSON)
	b.write(x, jsonFrame(watch.Added, journal.Private, b.store(journal.Namespaces, "", journal.Private)))
	b.settles()
	b.write(x, jsonFrame(watch.Added, "shop", b.store(journal.Namespaces, "", "shop")))
	b.receives(x, "shop")
	list := b.send(t.Context(), http.MethodGet, "/api/v1/namespaces?fieldSelector=a%3Db")
	b.Expect(list.URL.Query().Get("fieldSelector")).To(gomega.Equal("a=b,metadata.name!=" + journal.Private))
}

func TestAnyWriteMayHaveReachedAWatchThatIsNotFollowed(t *testing.T) {
	b := newBench(t, Client{})
	b.watch("/api/v1/pods?labelSelector=a", runtime.ContentTypeProtobuf)
	told := b.Seen("program").Told
	b.store(journal.Pods, "", "web")
	b.Expect(b.Status().Client).To(gomega.BeEmpty())
	b.Expect(b.Seen("program").Told).To(gomega.BeNumerically(">", told))
}

func BenchmarkProtobufEvents(b *testing.B) {
	pod, _ := journal.Encode(&corev1.Pod{Status: corev1.PodStatus{Message: strings.Repeat("a", 3000)}})
	frame, _ := encodeEvents([]PodEvent{{Type: watch.Added, Pod: pod}}, 1)
	var stream bytes.Buffer
	next := protobufEvents(&stream)
	for b.Loop() {
		stream.Write(frame)
		if _, err := next(); err != nil {
			b.Fatal(err)
		}
	}
}
