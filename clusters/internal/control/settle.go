package control

import (
	"context"
	"fmt"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Busy implements [Participant].
func (c *Cluster) Busy(options clusters.SettleOptions) *Wait {
	if status := c.Gateway.Status(); status.Client != "" {
		return &Wait{Component: status.Client, Reason: status.Reason}
	}
	if c.volumes != nil {
		if wait := c.volumes.busy(); wait != nil {
			return wait
		}
	}
	if c.Turns != nil && c.Turns.Waiting() {
		return c.waitFor(c.checker.Pods())
	}
	return c.waitFor(c.checker.Cluster(options.Statuses))
}

func (c *Cluster) waitFor(work *converge.Work) *Wait {
	if work == nil {
		return nil
	}
	wait := &Wait{Component: c.controllers.name, Reason: "has yet to " + work.Task}
	switch work.Component {
	case converge.Scheduler:
		wait.Component = c.scheduler.Name
	case converge.Kubelet:
		wait.Component = c.Kubelets.Name()
	case converge.Controllers:
	}
	return wait
}

// Counters implements [Participant].
func (c *Cluster) Counters(ctx context.Context) (string, *Wait, error) {
	work, wait := c.controllers.program.Work(ctx)
	return fmt.Sprint(work, c.Gateway.Status()), wait, nil
}

// Refresh implements [Participant].
func (c *Cluster) Refresh(ctx context.Context, _ clusters.SettleOptions) (bool, error) {
	if requeued, err := c.controllers.refresh(ctx); requeued || err != nil || c.scheduler == nil {
		return requeued, err
	}
	if err := c.scheduler.AwaitNodes(ctx); err != nil {
		return false, err
	}
	return c.Turns.Refresh(ctx)
}

// Pings has, for each program and lower layers first, a request that it answers unless stalled.
func (c *Cluster) Pings() []Ping {
	pings := []Ping{
		{c.Plan.Label(components.EtcdProgram), c.Journal.Sync},
		{c.Plan.Label(components.KubeAPIServer), func(ctx context.Context) error {
			return c.Client.Discovery().RESTClient().Get().AbsPath("/livez/ping").Do(ctx).Error()
		}},
	}
	if !c.Gateway.IsOpen() {
		// The rest are held at the gateway, which is no fault of theirs.
		return pings
	}
	pings = append(pings, c.programPings()...)
	if c.scheduler != nil {
		pings = append(pings, Ping{c.scheduler.Name, c.scheduler.Ping})
	}
	return pings
}

// TimeoutError says what was still being waited for when time ran out.
type TimeoutError struct {
	Wait
	Cause error
}

func (e *TimeoutError) Error() string { return e.Component + " " + e.Reason }
func (e *TimeoutError) Unwrap() error { return e.Cause }

// Await returns once busy finds nothing. It looks again after each change, but spends at most a
// fifth of a core on that, however large the cluster.
func Await(ctx context.Context, changed *signal.Signal, busy func() *Wait) error {
	for {
		next, began := changed.Next(), time.Now()
		wait := busy()
		if wait == nil {
			return nil
		}
		Pause(ctx, nil, min(4*time.Since(began), 100*time.Millisecond))
		select {
		case <-next:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return &TimeoutError{Wait: *wait, Cause: context.Cause(ctx)}
		}
	}
}

// Poll asks until a program shows something that it sends no signal for. The pauses only spare
// the CPU: the answer alone ends the wait.
func Poll(ctx context.Context, wait Wait, shown func() (bool, error)) error {
	for began := time.Now(); ; {
		done, err := shown()
		if ctx.Err() != nil {
			return &TimeoutError{Wait: wait, Cause: context.Cause(ctx)}
		}
		if done || err != nil {
			return err
		}
		Pause(ctx, nil, min(time.Since(began)/20, 20*time.Millisecond))
	}
}

// Pause returns after the duration, or earlier on a wake-up or the context's end.
func Pause(ctx context.Context, wake <-chan struct{}, duration time.Duration) {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
}
