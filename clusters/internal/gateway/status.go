package gateway

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Status says whether any client is still being told something or waiting for an answer.
type Status struct {
	// Client is empty if all are up to date.
	Client, Reason string
	// Requests rises with every request.
	Requests int64
}

// Status covers the named clients, or with no name all. It is exact as of the journal's present revision.
func (g *Gateway) Status(names ...string) Status {
	among := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	g.mu.Lock()
	defer g.mu.Unlock()
	for name, client := range g.clients {
		if client.inFlight > 0 && among(name) {
			return Status{Client: name, Reason: "is waiting for the API server"}
		}
	}
	if key, late := g.late(func(key streamKey) bool { return among(key.client) }); late {
		return Status{Client: key.client, Reason: fmt.Sprintf("has not received the latest %s", key.resource)}
	}
	return Status{Requests: g.requests}
}

// Seen is what the gateway has seen of one client.
type Seen struct {
	// Told rises whenever the client may have been sent an answer or an event.
	Told int64
	// Leads is set once it has written a lease.
	Leads bool
	// Watches has the resources that it has watched.
	Watches sets.Set[journal.Resource]
}

// Seen returns the zero value for a client that has been dismissed.
func (g *Gateway) Seen(name string) Seen {
	g.mu.Lock()
	defer g.mu.Unlock()
	client := g.clients[name]
	if client == nil {
		return Seen{}
	}
	seen := Seen{Told: client.sent, Leads: client.leads, Watches: client.watched}
	if client.blind {
		seen.Told += g.journal.Revision()
	}
	return seen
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
		if among(key) && !stream.delivered.Covers(g.latest(key)) && (stream.absent == nil || !stream.absent()) {
			return key, true
		}
	}
	return streamKey{}, false
}

// latest is the last change that a watch has to deliver.
func (g *Gateway) latest(key streamKey) (latest journal.Mark) {
	if key.object == "" {
		return g.journal.Mark(key.resource)
	}
	if entry := g.journal.Entry(key.object); entry != nil {
		latest.Advance(entry.Revision)
	}
	return latest
}
