package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Settler proves that some clusters and their add-ons are at rest.
type Settler struct {
	Changed      *signal.Signal
	Journals     []*journal.Journal
	Participants []Participant
}

// SettlerOf covers the clusters, and no add-on.
func SettlerOf(run *Run, all ...*Cluster) Settler {
	s := Settler{Changed: run.Changed}
	for _, c := range all {
		s.Journals, s.Participants = append(s.Journals, c.Journal), append(s.Participants, c)
	}
	return s
}

// Reading is the journals and counters at one moment of rest.
type Reading struct {
	Activity []int64
	counters []string
}

// Equal reports whether nothing happened between two readings.
func (r Reading) Equal(other Reading) bool {
	return slices.Equal(r.Activity, other.Activity) && slices.Equal(r.counters, other.counters)
}

// Rest returns once every program is idle and has seen every change. It expects nothing of the
// objects, and waits for no timer but that of a first retry.
func (s Settler) Rest(ctx context.Context, options clusters.SettleOptions) (Reading, error) {
	last := &Wait{Component: "the cluster", Reason: "keeps changing"}
	for began := time.Now(); ; {
		reading, wait, err := s.read(ctx, options)
		last = cmp.Or(wait, last)
		_, named := errors.AsType[*TimeoutError](err)
		switch {
		case ctx.Err() != nil && !named:
			return Reading{}, &TimeoutError{Wait: *last, Cause: context.Cause(ctx)}
		case err != nil:
			return Reading{}, err
		case reading != nil:
			return *reading, nil
		case wait != nil:
			// A program that falls asleep sends no signal, and looking takes CPU time from it.
			Pause(ctx, nil, min(time.Since(began)/10, 20*time.Millisecond))
		}
	}
}

// read asks each participant once. If each was idle, and no journal moved from before the first was
// asked until after the last, then none has been given anything to do since.
func (s Settler) read(ctx context.Context, options clusters.SettleOptions) (*Reading, *Wait, error) {
	if err := s.Sync(ctx); err != nil {
		return nil, nil, err
	}
	reading := Reading{counters: make([]string, len(s.Participants))}
	err := Await(ctx, s.Changed, func() *Wait {
		reading.Activity = s.Activity()
		return s.busy(options)
	})
	if err != nil {
		return nil, nil, err
	}
	waits := make([]*Wait, len(s.Participants))
	var group errgroup.Group
	for i, participant := range s.Participants {
		group.Go(func() (err error) {
			reading.counters[i], waits[i], err = participant.Counters(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil || cmp.Or(waits...) != nil {
		return nil, cmp.Or(waits...), err
	}
	if err := s.Sync(ctx); err != nil || !slices.Equal(s.Activity(), reading.Activity) {
		return nil, nil, err
	}
	return &reading, nil, nil
}

func (s Settler) busy(options clusters.SettleOptions) *Wait {
	for _, participant := range s.Participants {
		if wait := participant.Busy(options); wait != nil {
			return wait
		}
	}
	return nil
}

// Sync brings every journal up to date.
func (s Settler) Sync(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, j := range s.Journals {
		group.Go(func() error { return j.Sync(ctx) })
	}
	return group.Wait()
}

// Activity changes whenever an object of any cluster does.
func (s Settler) Activity() (revisions []int64) {
	for _, j := range s.Journals {
		revisions = append(revisions, j.Activity().Any)
	}
	return revisions
}
