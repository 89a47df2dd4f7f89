// Package gateway is the loopback proxy through which components reach their API server. Standing
// there, Landfall knows what each has been told and what it is still asking, which turns "looks
// quiet" into a proof. It passes on every decision unchanged.
package gateway

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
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
	// Absent, if set, reports that the client cannot be reached, and so is owed nothing for now.
	Absent func() bool
}

// As is an identity that is the same for every request.
func As(user string, groups ...string) func(*http.Request) (string, []string) {
	return func(*http.Request) (string, []string) { return user, groups }
}

// Gateway serves the components of one cluster.
type Gateway struct {
	authority *pki.Authority
	journal   *journal.Journal
	changed   *signal.Signal
	server    *http.Server
	url       string
	upstream  *url.URL
	transport http.RoundTripper
	open      chan struct{}
	// KeepEvents stores Events. They are a third of all writes, and no verdict depends on them.
	KeepEvents atomic.Bool

	mu       sync.Mutex
	clients  map[string]http.Handler
	inFlight map[string]int
	requests int64
	streams  map[streamKey]*stream
}

// Start listens on loopback. Requests wait until Open, so components can start beside their
// API server and not after it.
func Start(authority *pki.Authority, upstream *rest.Config, j *journal.Journal, changed *signal.Signal) (*Gateway, error) {
	g := &Gateway{
		authority: authority, journal: j, changed: changed, open: make(chan struct{}),
		clients: map[string]http.Handler{}, inFlight: map[string]int{}, streams: map[streamKey]*stream{},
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
	g.url = "https://" + listener.Addr().String()
	go func() { _ = g.server.ServeTLS(listener, "", "") }()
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
	handler := g.forward(client)
	if client.Wrap != nil {
		handler = client.Wrap(handler)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.clients[client.Name] = handler
	return g.authority.RESTConfig(g.url, client.Name)
}

// Dismiss forgets a client that has been stopped, and the watches that it had.
func (g *Gateway) Dismiss(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.clients, name)
	for key := range g.streams {
		if key.client == name {
			delete(g.streams, key)
		}
	}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.ServeAs(r.TLS.PeerCertificates[0].Subject.CommonName, w, r)
}

// ServeAs serves a client that the caller has authenticated in some other way.
func (g *Gateway) ServeAs(name string, w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	handler := g.clients[name]
	g.mu.Unlock()
	if handler == nil {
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
	case request.Watch || request.Resource.Resource == "leases":
		handler.ServeHTTP(w, r)
	default:
		g.count(name, 1)
		defer g.count(name, -1)
		handler.ServeHTTP(w, r)
	}
}

// Succeed answers a write as if it had been made.
func Succeed(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}

func (g *Gateway) count(client string, delta int) {
	g.mu.Lock()
	g.inFlight[client] += delta
	g.requests++
	g.mu.Unlock()
	if delta < 0 {
		g.changed.Fire()
	}
}

var copyBuffers = buffers{pool: &sync.Pool{New: func() any { return new([32 << 10]byte) }}}

type buffers struct{ pool *sync.Pool }

func (b buffers) Get() []byte       { return b.pool.Get().(*[32 << 10]byte)[:] }
func (b buffers) Put(buffer []byte) { b.pool.Put((*[32 << 10]byte)(buffer)) }

func (g *Gateway) forward(client Client) http.Handler {
	return &httputil.ReverseProxy{
		Transport:  g.transport,
		BufferPool: copyBuffers,
		ErrorLog:   g.server.ErrorLog,
		Rewrite: func(proxied *httputil.ProxyRequest) {
			proxied.SetURL(g.upstream)
			proxied.Out.Header.Del("Authorization")
			if client.Identity != nil {
				user, groups := client.Identity(proxied.In)
				proxied.Out.Header.Set("Impersonate-User", user)
				proxied.Out.Header["Impersonate-Group"] = groups
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusOK && Parse(response.Request).Watch {
				g.tap(client, response)
			}
			return nil
		},
	}
}

// Status says whether any client is still being told something or waiting for an answer.
type Status struct {
	// Client is empty if all are up to date.
	Client, Reason string
	// Requests rises with every request.
	Requests int64
}

// Status is exact as of the journal's present revision.
func (g *Gateway) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	for client, count := range g.inFlight {
		if count > 0 {
			return Status{Client: client, Reason: "is waiting for the API server"}
		}
	}
	if key, late := g.late(func(streamKey) bool { return true }); late {
		return Status{Client: key.client, Reason: fmt.Sprintf("has not received the latest %s", key.resource)}
	}
	return Status{Requests: g.requests}
}

// AwaitDelivery returns once a client has been sent every change that the journal has.
func (g *Gateway) AwaitDelivery(ctx context.Context, client string) error {
	return g.awaitStreams(ctx, func(key streamKey) bool { return key.client == client })
}

func (g *Gateway) awaitStreams(ctx context.Context, among func(streamKey) bool) error {
	return g.changed.Until(ctx, func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		_, late := g.late(among)
		return !late
	})
}

func (g *Gateway) late(among func(streamKey) bool) (streamKey, bool) {
	for key, stream := range g.streams {
		if among(key) && !stream.delivered.Covers(g.journal.Mark(key.resource)) && (stream.absent == nil || !stream.absent()) {
			return key, true
		}
	}
	return streamKey{}, false
}
