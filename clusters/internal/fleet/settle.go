package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

func (f *Fleet) participants() []control.Participant {
	var all []control.Participant
	for _, cluster := range f.clusters {
		all = append(all, cluster)
	}
	for _, addon := range f.addons {
		all = append(all, addon)
	}
	return all
}

// Settle implements [clusters.Fleet].
func (f *Fleet) Settle(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, error) {
	ctx, cancel := f.run.Group.Bind(ctx)
	defer cancel()
	last := &control.Wait{Component: "the cluster", Reason: "keeps changing"}
	for began := time.Now(); ; {
		next := f.run.Changed.Next()
		states, wait, err := f.attempt(ctx, options)
		if wait != nil {
			last = wait
		}
		switch {
		case states != nil:
			return states, nil
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			return nil, &control.TimeoutError{Wait: *last, Cause: context.Cause(ctx)}
		case wait != nil:
			// A queue that drains without a request sends no signal, so it has to be asked again.
			control.Pause(ctx, next, min(time.Since(began)/10, 50*time.Millisecond))
		}
	}
}

// attempt takes the state between two readings of every counter and journal. If no work was
// left and nothing moved between them, there was a moment when nothing was under way anywhere,
// and with nothing under way nothing more can start.
func (f *Fleet) attempt(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, *control.Wait, error) {
	participants := f.participants()
	busy := func() *control.Wait {
		for _, participant := range participants {
			if wait := participant.Busy(options); wait != nil {
				return wait
			}
		}
		return nil
	}
	if err := f.sync(ctx); err != nil {
		return nil, nil, err
	}
	if err := control.Await(ctx, f.run.Changed, busy); err != nil {
		return nil, nil, err
	}
	activity := f.activity()
	before, wait, err := counters(ctx, participants)
	if wait != nil || err != nil {
		return nil, wait, err
	}
	if err := f.sync(ctx); err != nil || f.activity() != activity {
		return nil, nil, err
	}
	var requeued bool
	for _, participant := range participants {
		did, err := participant.Refresh(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		requeued = requeued || did
	}
	if wait := busy(); requeued || wait != nil {
		return nil, nil, nil
	}
	next, states := f.nextTurn(), make([]clusters.State, len(f.clusters))
	for i, cluster := range f.clusters {
		if next == nil && !options.Turns {
			states[i] = cluster.State()
		}
	}
	after, wait, err := counters(ctx, participants)
	if wait != nil || err != nil {
		return nil, wait, err
	}
	if err := f.sync(ctx); err != nil || f.activity() != activity || !slices.Equal(before, after) {
		return nil, nil, err
	}
	if next != nil {
		return nil, nil, next.Take(ctx)
	}
	f.endTurns()
	return states, nil, nil
}

func counters(ctx context.Context, participants []control.Participant) ([]string, *control.Wait, error) {
	figures, waits := make([]string, len(participants)), make([]*control.Wait, len(participants))
	var group errgroup.Group
	for i, participant := range participants {
		group.Go(func() (err error) {
			figures[i], waits[i], err = participant.Counters(ctx)
			return err
		})
	}
	err := group.Wait()
	for _, wait := range waits {
		if wait != nil {
			return nil, wait, err
		}
	}
	return figures, nil, err
}

func (f *Fleet) sync(ctx context.Context) error {
	return each(ctx, f.journals, func(ctx context.Context, j *journal.Journal) error { return j.Sync(ctx) })
}

// activity changes whenever an object of any cluster does.
func (f *Fleet) activity() string {
	var revisions []int64
	for _, j := range f.journals {
		revisions = append(revisions, j.Activity().Any)
	}
	return fmt.Sprint(revisions)
}
