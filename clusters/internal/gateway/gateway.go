// Package gateway is the loopback proxy through which components reach their API server. Standing
// there, Landfall knows what each has been told and what it is still asking, which turns "looks
// quiet" into a proof. It passes on every decision unchanged.
package gateway

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Client is one component that talks through the gateway.
type Client struct {
	// Name is how messages refer to it.
	Name string
	// Identity says who the API server should take a request to come from.
	Identity func(*http.Request) (user string, groups []string)
	// Wrap, if set, stands before the proxy, to watch requests or answer them itself.
	Wrap func(next http.Handler) http.Handler
	// PodsLast holds back each new Pod until the client has been sent all else, so that what it
	// makes of the Pod does not depend on which of its watches is faster.
	PodsLast bool
	// Shows, if set, says whether its watch of Pods may have a Pod that has no node.
	Shows func(pod types.UID) bool
	// AllWatches also follows its watches in JSON and of custom resources. Such a client has to
	// be dismissed once a definition has been removed behind the API server's back.
	AllWatches bool
	// StopsWatches is for a client that ends watches for good, or has several of one resource. Each
	// is followed for as long as it is open, and never times out.
	StopsWatches bool
	// NoPrivate keeps Landfall's private objects out of its lists and watches.
	NoPrivate bool
	// Absent, if set, reports that the client cannot be reached, and so is not waited for.
	Absent func() bool
}

// As is an identity that is the same for every request.
func As(user string, groups ...string) func(*http.Request) (string, []string) {
	return func(*http.Request) (string, []string) { return user, groups }
}

// admitted is a client, with what the gateway has seen of it.
type admitted struct {
	Client
	handler http.Handler

	// The rest is guarded by the gateway's lock.
	inFlight int
	// sent counts its answers and events, unless it is blind: it has a watch that is not relayed.
	sent    int64
	blind   bool
	leads   bool
	watched sets.Set[journal.Resource]
}

// Gateway serves the components of one cluster.
type Gateway struct {
	authority *pki.Authority
	journal   *journal.Journal
	changed   *signal.Signal
	server    *http.Server
	listener  *listener
	url       string
	upstream  *url.URL
	transport http.RoundTripper
	open      chan struct{}
	// KeepEvents stores Events. They are a third of all writes, and no verdict depends on them.
	KeepEvents atomic.Bool

	mu       sync.Mutex
	clients  map[string]*admitted
	requests int64
	streams  map[streamKey]*stream
}

// Start listens on loopback. Requests wait until Open, so components can start beside their
// API server and not after it.
func Start(authority *pki.Authority, upstream *rest.Config, j *journal.Journal, changed *signal.Signal) (*Gateway, error) {
	g := &Gateway{
		authority: authority, journal: j, changed: changed, open: make(chan struct{}),
		clients: map[string]*admitted{}, streams: map[streamKey]*stream{},
	}
	var err error
	if g.upstream, err = url.Parse(upstream.Host); err != nil {
		return nil, err
	}
	if g.transport, err = rest.TransportFor(upstream); err != nil {
		return nil, err
	}
	pair, err := authority.Server()
	if err != nil {
		return nil, err
	}
	g.server = &http.Server{Handler: g, ErrorLog: log.New(io.Discard, "", 0)}
	if g.server.TLSConfig, err = authority.MutualTLS(pair); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	if g.listener, err = follow(g.server, listener.(*net.TCPListener)); err != nil {
		return nil, err
	}
	g.url = "https://" + listener.Addr().String()
	go func() { _ = g.server.ServeTLS(g.listener, "", "") }()
	return g, nil
}

// Open lets requests through.
func (g *Gateway) Open() { close(g.open) }

// IsOpen reports whether requests get through.
func (g *Gateway) IsOpen() bool {
	select {
	case <-g.open:
		return true
	default:
		return false
	}
}

// Close drops every connection.
func (g *Gateway) Close() error { return g.server.Close() }

// Admit registers a client, and returns the configuration that it must connect with.
func (g *Gateway) Admit(client Client) (*rest.Config, error) {
	a := &admitted{Client: client, watched: sets.New[journal.Resource]()}
	a.handler = g.forward(a)
	if client.Wrap != nil {
		a.handler = client.Wrap(a.handler)
	}
	g.update(func() { g.clients[client.Name] = a })
	return g.authority.RESTConfig(g.url, client.Name)
}

// Dismiss forgets a client that has been stopped, and the watches that it had.
func (g *Gateway) Dismiss(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.clients, name)
	maps.DeleteFunc(g.streams, func(key streamKey, _ *stream) bool { return key.client == name })
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.ServeAs(r.TLS.PeerCertificates[0].Subject.CommonName, w, r)
}

// ServeAs serves a client that the caller has authenticated in some other way.
func (g *Gateway) ServeAs(name string, w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	client := g.clients[name]
	g.mu.Unlock()
	if client == nil {
		http.Error(w, "unknown client", http.StatusForbidden)
		return
	}
	select {
	case <-g.open:
	case <-r.Context().Done():
		return
	}
	request := Parse(r)
	switch {
	case r.URL.Path == "/healthz":
		// Two of the API server's checks fail for its first second, for objects that are in place
		// already, and the controller manager would wait that second out.
		_, _ = io.WriteString(w, "ok")
	case request.Resource.Resource == "events" && r.Method != http.MethodGet && !g.KeepEvents.Load():
		Succeed(w)
	case request.Resource.Resource == "leases" && !request.Watch:
		// A heartbeat is no work.
		client.handler.ServeHTTP(w, r)
		g.update(func() { client.sent, client.leads = client.sent+1, client.leads || r.Method != http.MethodGet })
	default:
		g.mu.Lock()
		client.inFlight++
		g.requests++
		g.mu.Unlock()
		answered := sync.OnceFunc(func() {
			g.update(func() { client.inFlight, client.sent, g.requests = client.inFlight-1, client.sent+1, g.requests+1 })
		})
		defer answered()
		defer counted(r)()
		client.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), answeredKey{}, answered)))
	}
}

// answeredKey finds what ends a request's time in flight. For a watch that is when it has been
// accepted, since from then on it is followed.
type answeredKey struct{}

// Park ends a request's time in flight, for one that is held for as long as its client is to stand still.
func Park(r *http.Request) { r.Context().Value(answeredKey{}).(func())() }

// Succeed answers a write as if it had been made.
func Succeed(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}

func (g *Gateway) update(change func()) {
	g.mu.Lock()
	change()
	g.mu.Unlock()
	g.changed.Fire()
}

var copyBuffers = buffers{pool: &sync.Pool{New: func() any { return new([32 << 10]byte) }}}

type buffers struct{ pool *sync.Pool }

func (b buffers) Get() []byte       { return b.pool.Get().(*[32 << 10]byte)[:] }
func (b buffers) Put(buffer []byte) { b.pool.Put((*[32 << 10]byte)(buffer)) }

func (g *Gateway) forward(client *admitted) http.Handler {
	return &httputil.ReverseProxy{
		Transport:  g.transport,
		BufferPool: copyBuffers,
		ErrorLog:   g.server.ErrorLog,
		Rewrite: func(proxied *httputil.ProxyRequest) {
			proxied.SetURL(g.upstream)
			proxied.Out.Header.Del("Authorization")
			if client.StopsWatches || client.NoPrivate {
				g.narrow(client, proxied.Out)
			}
			if client.Identity != nil {
				user, groups := client.Identity(proxied.In)
				proxied.Out.Header.Set("Impersonate-User", user)
				proxied.Out.Header["Impersonate-Group"] = groups
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusOK && Parse(response.Request).Watch {
				g.tap(client, response)
				response.Request.Context().Value(answeredKey{}).(func())()
			}
			return nil
		},
	}
}

// narrow changes the query of a list or a watch as the client's description asks.
func (g *Gateway) narrow(client *admitted, r *http.Request) {
	request, query := Parse(r), r.URL.Query()
	switch {
	case request.Watch && client.StopsWatches:
		// Between a watch that timed out and the next, nothing would show what the client has yet to be sent.
		query.Set("timeoutSeconds", strconv.Itoa(math.MaxInt32))
	case !request.Watch && client.NoPrivate && r.Method == http.MethodGet && request.Name == "" && !request.Resource.Empty():
		query.Set("fieldSelector", strings.TrimPrefix(query.Get("fieldSelector")+g.withoutPrivate(request.Resource), ","))
	default:
		return
	}
	r.URL.RawQuery = query.Encode()
}

// withoutPrivate returns the terms of a field selector, each after a comma.
func (g *Gateway) withoutPrivate(resource schema.GroupResource) (terms string) {
	for _, entry := range g.journal.Entries(journal.ResourceOf(resource)) {
		if !strings.Contains(entry.Key, journal.Private) {
			continue
		}
		if entry.Object().GetNamespace() == journal.Private {
			return ",metadata.namespace!=" + journal.Private
		}
		terms += ",metadata.name!=" + entry.Object().GetName()
	}
	return terms
}
