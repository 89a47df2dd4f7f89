package karmada

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// longestHold keeps a health check well inside Karmada's own timeout of 32 seconds.
const longestHold = 20 * time.Second

// link is Karmada's way to one member. It takes the token that Karmada sends in place of a
// certificate, and can be cut.
//
// It also paces the member's status. Karmada checks a member's health, collects its status, and
// starts again. The link holds each check until there is news, so the status is collected exactly
// when needed, and the next check proves that it has been stored.
type link struct {
	cluster    *control.Cluster
	url, token string
	server     *http.Server
	// direct goes round the gateway.
	direct http.Handler
	// removed reports that the member has left Karmada.
	removed func() bool
	opened  signal.Signal

	mu  sync.Mutex
	cut bool
	// A health check is being held if more have arrived than were released.
	arrived, released int
}

func newLink(cluster *control.Cluster, removed func() bool) (*link, error) {
	pair, err := cluster.Run.Authority.Server()
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	direct, err := proxyTo(cluster.RESTConfig())
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	l := &link{cluster: cluster, removed: removed, direct: direct, url: "https://" + listener.Addr().String(), token: rand.Text()}
	l.server = &http.Server{
		Handler: l, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS13},
	}
	go func() { _ = l.server.ServeTLS(listener, "", "") }()
	return l, nil
}

func proxyTo(config *rest.Config) (http.Handler, error) {
	upstream, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	return &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(proxied *httputil.ProxyRequest) {
		proxied.SetURL(upstream)
		proxied.Out.Header.Del("Authorization")
	}}, err
}

// client is the controller manager in the member: the service account that joining a member makes.
func (l *link) client() gateway.Client {
	return gateway.Client{
		Identity:   gateway.As("system:serviceaccount:" + clusterNamespace + ":karmada-" + l.cluster.Name()),
		AllWatches: true, Absent: func() bool { return l.isCut() || l.removed() },
	}
}

func (l *link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+l.token)) != 1 {
		http.Error(w, "unknown token", http.StatusUnauthorized)
		return
	}
	check := r.URL.Path == "/readyz"
	if check {
		l.hold(r.Context())
	}
	switch {
	case gateway.Parse(r).Watch:
		// A cut stalls a watch, as lost packets would. One that failed would come back only after a backoff.
		stall := func() { _ = l.opened.Until(r.Context(), func() bool { return !l.isCut() }) }
		stall()
		l.cluster.Gateway.ServeAs(components.KarmadaControllerManager, hooked{ResponseWriter: w, before: stall}, r)
	case l.isCut():
		http.Error(w, "the member is disconnected", http.StatusBadGateway)
	case check:
		// If the member's API server dies, that ends the run.
		_, _ = io.WriteString(w, "ok")
	case r.Method == http.MethodGet && gateway.Parse(r).Resource.Empty():
		// The version and the APIs are read at every heartbeat, which must not count as work.
		l.direct.ServeHTTP(w, r)
	default:
		l.cluster.Gateway.ServeAs(components.KarmadaControllerManager, w, r)
	}
}

// hooked calls a function before each part of a response is written.
type hooked struct {
	http.ResponseWriter
	before func()
}

func (h hooked) WriteHeader(code int) {
	h.before()
	h.ResponseWriter.WriteHeader(code)
}

func (h hooked) Write(chunk []byte) (int, error) {
	h.before()
	return h.ResponseWriter.Write(chunk)
}

// Unwrap lets the proxy flush.
func (h hooked) Unwrap() http.ResponseWriter { return h.ResponseWriter }

func (l *link) update(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	l.opened.Fire()
	l.cluster.Run.Changed.Fire()
}

func (l *link) setCut(cut bool) { l.update(func() { l.cut = cut }) }

func (l *link) isCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

func (l *link) release() { l.update(func() { l.released = l.arrived }) }

func (l *link) holding() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.arrived > l.released
}

func (l *link) hold(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestHold)
	defer cancel()
	var turn int
	l.update(func() {
		l.arrived++
		turn = l.arrived
	})
	_ = l.opened.Until(ctx, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.released >= turn
	})
	l.update(func() { l.released = max(l.released, turn) })
}

// round has Karmada check the member once, and returns when it has stored what it found.
func (l *link) round(ctx context.Context) error {
	wait := controllerYetTo("collect the status of %s", l.cluster.Name())
	checking := func() bool { return l.holding() || l.removed() }
	if err := l.cluster.Until(ctx, wait, checking); err != nil {
		return err
	}
	l.release()
	return l.cluster.Until(ctx, wait, checking)
}
