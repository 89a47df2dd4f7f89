package control

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// Idle is how a program shows that it has nothing to do.
type Idle interface {
	// Read returns a figure that rises with all work, or else what keeps the program busy, as the
	// rest of a sentence that starts with its name.
	Read(status []byte) (work int64, busy string)
}

const atWork = "is still at work"

// YetTo is the wait for a program to do something.
func YetTo(program, format string, args ...any) *Wait {
	return &Wait{Component: program, Reason: "has yet to " + fmt.Sprintf(format, args...)}
}

// Until waits for a condition that changes only along with the run's signal.
func (c *Cluster) Until(ctx context.Context, wait *Wait, holds func() bool) error {
	return Await(ctx, c.Run.Changed, func() *Wait {
		if holds() {
			return nil
		}
		return wait
	})
}

// Told rises whenever the program may have been sent an answer or an event.
func (p *Program) Told() (told int64) {
	for _, c := range p.clusters {
		told += c.Gateway.Seen(p.Name).Told
	}
	return told
}

// Doubt has the program asked again, whatever it has been told. Admission requests do not pass
// through the gateway, and the work that they leave behind may not have shown yet.
func (p *Program) Doubt() { p.idleAt = -1 }

// Work returns a figure that rises with all work, or the wait for a program that is not idle. One
// that has been told nothing since it was idle, and has gone to sleep, is not asked again: that
// says more than a second reading would, at a fiftieth of the cost.
func (p *Program) Work(ctx context.Context) (int64, *Wait) {
	told := p.Told()
	if runtime.GOOS == "linux" && told == p.idleAt && p.Process.Asleep() {
		return p.work, nil
	}
	p.Doubt()
	status, busy := p.status(ctx)
	if busy == "" {
		p.work, busy = p.Idle.Read(status)
	}
	if busy != "" {
		return 0, &Wait{Component: p.Name, Reason: busy}
	}
	p.idleAt = told
	return p.work, nil
}

// AwaitSleep closes the gap between an event that was delivered and the queue that shows it.
func (p *Program) AwaitSleep(ctx context.Context) error {
	for began := time.Now(); !p.Process.Asleep(); {
		if ctx.Err() != nil {
			return &TimeoutError{Wait: Wait{Component: p.Name, Reason: atWork}, Cause: context.Cause(ctx)}
		}
		// Looking takes CPU time from the very program that is awaited.
		Pause(ctx, nil, min(time.Millisecond+time.Since(began)/8, 20*time.Millisecond))
	}
	return nil
}

// CatchUp returns once the programs have been sent every change so far, and every answer.
func CatchUp(ctx context.Context, programs ...*Program) error {
	names := map[*Cluster][]string{}
	for _, p := range programs {
		for _, c := range p.clusters {
			names[c] = append(names[c], p.Name)
		}
	}
	for c := range names {
		if err := c.Journal.Sync(ctx); err != nil {
			return err
		}
		err := Await(ctx, c.Run.Changed, func() *Wait {
			if status := c.Gateway.Status(names[c]...); status.Client != "" {
				return &Wait{Component: status.Client, Reason: status.Reason}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lull is how long a program has to be told nothing before asking it is worth the cost. It proves nothing.
const lull = time.Millisecond

// Rest returns once the programs have taken in every change and have nothing left to do. One that
// has been told nothing since it was last idle is not asked again; see [Program.Doubt].
func Rest(ctx context.Context, programs ...*Program) error {
	for began := time.Now(); ; {
		if err := CatchUp(ctx, programs...); err != nil {
			return err
		}
		next := slices.IndexFunc(programs, func(p *Program) bool { return p.idleAt != p.Told() })
		if next < 0 {
			return nil
		}
		p, before := programs[next], programs[next].Told()
		Pause(ctx, nil, min(lull+time.Since(began)/50, 50*time.Millisecond))
		if p.Told() == before && p.Process.Asleep() {
			p.Work(ctx)
		}
		if ctx.Err() != nil {
			return &TimeoutError{Wait: Wait{Component: p.Name, Reason: atWork}, Cause: context.Cause(ctx)}
		}
	}
}
