package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/clusters/internal/inbox"
)

// listener knows what its connections hold: a request that no handler has counted yet, or the end
// of an answer. The program at the other end sleeps meanwhile, and is not idle.
type listener struct {
	*net.TCPListener
	// copy is the same socket. A listener itself cannot be waited for without accepting.
	copy        *os.File
	backlog     *inbox.Inbox
	connections sync.Map // of *connection
}

type connection struct {
	net.Conn
	inbox    *inbox.Inbox
	listener *listener
	// uncounted is set while a request is being served and is not counted as in flight.
	uncounted atomic.Bool
}

type connectionKey struct{}

// follow prepares the server for the listener that it returns.
func follow(server *http.Server, socket *net.TCPListener) (*listener, error) {
	file, err := socket.File()
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	// HTTP/2 reads and writes in goroutines of its own, and nothing shows what they hold.
	server.Protocols = &http.Protocols{}
	server.Protocols.SetHTTP1(true)
	below := func(conn net.Conn) *connection { return conn.(*tls.Conn).NetConn().(*connection) }
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, below(conn))
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) { below(conn).uncounted.Store(state == http.StateActive) }
	return &listener{TCPListener: socket, copy: file, backlog: inbox.Of(file)}, nil
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		l.backlog.Await()
		// A client that has given up leaves nothing to accept.
		_ = l.SetDeadline(time.Now().Add(time.Second))
		socket, err := l.AcceptTCP()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		}
		if err != nil {
			return nil, err
		}
		c := &connection{Conn: socket, inbox: inbox.Of(socket), listener: l}
		l.connections.Store(c, nil)
		return c, nil
	}
}

func (l *listener) Close() error { return errors.Join(l.TCPListener.Close(), l.copy.Close()) }

func (c *connection) Read(buffer []byte) (int, error) {
	c.inbox.Await()
	return c.Conn.Read(buffer)
}

func (c *connection) Close() error {
	defer c.listener.connections.Delete(c)
	return c.Conn.Close()
}

// counted notes that a request is counted as in flight, until the function that it returns is called.
func counted(r *http.Request) (handled func()) {
	c, direct := r.Context().Value(connectionKey{}).(*connection)
	if !direct {
		return func() {}
	}
	c.uncounted.Store(false)
	return func() { c.uncounted.Store(true) }
}

// Drained reports whether every request that was sent before the call has been counted by
// [Gateway.Status], and every answer that it no longer counted has left.
func (g *Gateway) Drained() bool {
	if !g.listener.backlog.Empty() {
		return false
	}
	for key := range g.listener.connections.Range {
		if c := key.(*connection); !c.inbox.Empty() || c.uncounted.Load() {
			return false
		}
	}
	return true
}
