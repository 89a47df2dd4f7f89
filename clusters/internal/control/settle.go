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
func (c *Cluster) Busy(clusters.SettleOptions) *Wait {
	if loop := c.Journal.Loop(); loop != "" && !c.controllers.resetting.Load() {
		return &Wait{Reason: c.Plan.Label(loop), Endless: true}
	}
	if status := c.Gateway.Status(); status.Client != "" {
		return &Wait{Component: status.Client, Reason: status.Reason}
	}
	if c.volumes != nil {
		return c.volumes.busy()
	}
	return nil
}

func (c *Cluster) waitFor(work *converge.Work) *Wait {
	if work == nil {
		return nil
	}
	wait := &Wait{Component: c.controllers.name, Reason: "has yet to " + work.Task, Due: work.Due}
	switch work.Component {
	case converge.Scheduler:
		wait.Component = c.scheduler.Name
	case converge.Kubelet:
		wait.Component = c.Kubelets.Name()
	case converge.APIServer:
		wait.Component = c.Plan.Label(components.KubeAPIServer)
	case converge.Controllers:
	}
	return wait
}

// Counters implements [Participant]. If nothing was on its way to a program, and it then slept, and
// after that no request of its own is on its way or has been made, it has only its timers left.
func (c *Cluster) Counters(ctx context.Context) (string, *Wait, error) {
	k := c.controllers
	if wait := k.backoffs.wait(k.program); wait != nil {
		return "", wait, nil
	}
	before := c.Gateway.Status()
	talking := &Wait{Component: k.name, Reason: "or another program is waiting for the API server"}
	if before.Client != "" || !c.Gateway.Drained() {
		return "", talking, nil
	}
	programs := []*Program{k.program, c.Program(components.KubeScheduler), c.Program(monitorName)}
	if simulated, ok := c.Kubelets.(SimulatedKubelets); ok {
		programs = append(programs, simulated.Program())
	}
	for _, p := range programs {
		if p != nil && !p.Process.Asleep() {
			return "", &Wait{Component: p.Name, Reason: atWork}, nil
		}
	}
	if wait := k.backoffs.check(ctx, k.program, false); wait != nil {
		return "", wait, nil
	}
	if !c.Gateway.Drained() || c.Gateway.Status() != before {
		return "", talking, nil
	}
	return fmt.Sprint(before.Requests), nil, nil
}

// Refresh implements [Participant].
func (c *Cluster) Refresh(ctx context.Context, _ clusters.SettleOptions) (bool, error) {
	if did, err := c.reviewNodes(ctx); did || err != nil {
		return did, err
	}
	if simulated, ok := c.Kubelets.(SimulatedKubelets); ok {
		if waiting := simulated.Waiting(); len(waiting) > 0 {
			return true, c.Journal.Touch(ctx, waiting...)
		}
	}
	if requeued, err := c.controllers.refresh(ctx); requeued || err != nil || c.scheduler == nil {
		return requeued, err
	}
	if err := c.scheduler.AwaitNodes(ctx); err != nil {
		return false, err
	}
	return c.Turns.Refresh(ctx)
}

// KubeletsBusy names a Pod that a kubelet has yet to start or stop. Only real ones can be busy at rest.
func (c *Cluster) KubeletsBusy() *Wait { return c.waitFor(c.checker.Kubelets()) }

// Unfinished is asked when the fleet is at rest and has nothing to refresh. It names a timer that is
// worth waiting for, or work of a kubelet or the API server. The queues are read once more, in case
// a controller waits for something that no failure has shown.
func (c *Cluster) Unfinished(ctx context.Context, options clusters.SettleOptions) (*Wait, error) {
	work := c.checker.Unfinished(time.Now(), options.Statuses)
	if work == nil {
		if expired, err := c.expireTolerations(ctx); expired || err != nil {
			return &Wait{Component: c.Plan.Label(monitorName), Reason: "has yet to evict the Pods of a failed node", Due: time.Now()}, err
		}
		return c.controllers.backoffs.check(ctx, c.controllers.program, !options.Turns), nil
	}
	if work.Requeue != nil {
		return c.waitFor(work), c.Journal.Touch(ctx, work.Requeue)
	}
	return c.waitFor(work), nil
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
		if wait.Endless {
			return &clusters.SpecError{Message: wait.Reason}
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
