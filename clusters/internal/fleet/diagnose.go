package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
)

// patience is how long a program gets to show that it is not the one that stalled. It decides
// only who is named in an error.
const patience = 3 * time.Second

// Alive implements [clusters.Fleet].
func (f *Fleet) Alive() context.Context { return f.run.Group.Alive() }

// Diagnose implements [clusters.Fleet].
func (f *Fleet) Diagnose(err error) error {
	var spec *clusters.SpecError
	var component *clusters.ComponentError
	var unsupported *clusters.UnsupportedError
	alive := f.run.Group.Alive()
	switch {
	case errors.As(err, &component):
		// What was being waited for when it died is beside the point.
		return component
	case err == nil, errors.As(err, &spec), errors.As(err, &unsupported):
		return err
	case alive.Err() != nil:
		return context.Cause(alive)
	case errors.Is(err, context.Canceled):
		return err
	}
	var pings []control.Ping
	for _, cluster := range f.clusters {
		pings = append(pings, cluster.Pings()...)
	}
	for _, ping := range pings {
		ctx, cancel := context.WithTimeout(alive, patience)
		if ping.Send(ctx) == nil {
			cancel()
			continue
		}
		// A death shows in a failed request a moment before the process is reaped.
		<-ctx.Done()
		cancel()
		if alive.Err() != nil {
			return context.Cause(alive)
		}
		return f.run.Group.Blame(ping.Component, "has stalled: it does not answer")
	}
	if timeout := new(control.TimeoutError); errors.As(err, &timeout) {
		return f.run.Group.Blame(timeout.Component, timeout.Reason+", and the time allowed (--timeout) is over")
	}
	return err
}
