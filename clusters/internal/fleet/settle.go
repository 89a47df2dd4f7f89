package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/turns"
)

// Settle implements [clusters.Fleet].
func (f *Fleet) Settle(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, error) {
	ctx, cancel := f.run.Group.Bind(ctx)
	defer cancel()
	for _, j := range f.settler.Journals {
		j.ForgetChurn()
	}
	for began := time.Now(); ; {
		rest, err := f.settler.Rest(ctx, options)
		if err != nil {
			return nil, err
		}
		next := f.run.Changed.Next()
		states, wait, err := f.attempt(ctx, options, rest)
		if states != nil || err != nil {
			return states, err
		}
		if wait == nil {
			continue
		}
		// Not all that is waited for sends a signal.
		pause := min(time.Since(began)/10, 50*time.Millisecond)
		if !wait.Due.IsZero() {
			pause = time.Until(wait.Due)
		}
		control.Pause(ctx, next, pause)
		if ctx.Err() != nil {
			return nil, &control.TimeoutError{Wait: *wait, Cause: context.Cause(ctx)}
		}
	}
}

// attempt takes the state between two moments of rest. If nothing was refreshed, no timer was
// worth waiting for and nothing moved between them, then nothing more can start.
func (f *Fleet) attempt(
	ctx context.Context, options clusters.SettleOptions, before control.Reading,
) ([]clusters.State, *control.Wait, error) {
	var requeued bool
	for _, participant := range f.settler.Participants {
		did, err := participant.Refresh(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		requeued = requeued || did
	}
	if requeued || f.movedSince(before.Activity) {
		return nil, nil, nil
	}
	if next := f.nextTurn(); next != nil {
		wait, err := f.take(ctx, options, before, next)
		return nil, wait, err
	}
	states := make([]clusters.State, len(f.clusters))
	for i, cluster := range f.clusters {
		if wait, err := cluster.Unfinished(ctx, options); wait != nil || err != nil {
			return nil, wait, err
		}
		if !options.Turns {
			states[i] = cluster.State()
		}
	}
	after, err := f.settler.Rest(ctx, options)
	if err != nil || !after.Equal(before) {
		return nil, nil, err
	}
	f.endTurns()
	return states, nil, nil
}

// take takes a turn. It waits for no timer: in a real cluster a turn is over before one fires.
func (f *Fleet) take(
	ctx context.Context, options clusters.SettleOptions, before control.Reading, next *turns.Turns,
) (*control.Wait, error) {
	for _, cluster := range f.clusters {
		if cluster.Turns == next {
			if wait := cluster.KubeletsBusy(); wait != nil {
				return wait, nil
			}
		}
	}
	// An add-on may do work of its own while it is refreshed.
	if len(f.addons) > 0 {
		if after, err := f.settler.Rest(ctx, options); err != nil || !after.Equal(before) {
			return nil, err
		}
	}
	err := next.Take(ctx)
	if err != nil && ctx.Err() != nil {
		return control.YetTo(next.Scheduler.Name, "finish with the Pods whose turn it is"), nil
	}
	return nil, err
}

func (f *Fleet) movedSince(activity []int64) bool {
	return !slices.Equal(f.settler.Activity(), activity)
}
