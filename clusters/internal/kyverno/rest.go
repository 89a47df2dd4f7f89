package kyverno

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/landfall/landfall/clusters/internal/control"
)

// lull is how long traffic has to pause before a dump is worth its cost. It proves nothing.
const lull = time.Millisecond

// rest returns once the programs have taken in every change and have nothing left to do. One that
// has been sent nothing since it last rested is not asked again; see [program.doubt].
func (k *instance) rest(ctx context.Context, programs ...*program) error {
	for began := time.Now(); ; {
		if err := k.cluster.Journal.Sync(ctx); err != nil {
			return err
		}
		if err := control.Await(ctx, k.cluster.Run.Changed, func() *control.Wait { return owed(programs) }); err != nil {
			return err
		}
		next := slices.IndexFunc(programs, func(p *program) bool { return p.rested != p.watches.traffic.Load() })
		if next < 0 {
			return nil
		}
		p := programs[next]
		before := p.watches.traffic.Load()
		control.Pause(ctx, nil, min(lull+time.Since(began)/50, 50*time.Millisecond))
		if ctx.Err() == nil && (p.watches.traffic.Load() != before || !p.process.Asleep()) {
			continue
		}
		dump, err := p.stacks(ctx)
		if ctx.Err() != nil {
			return &control.TimeoutError{Wait: control.Wait{Component: p.name, Reason: "is still at work"}, Cause: context.Cause(ctx)}
		}
		if err == nil && !working(dump) {
			p.rested = before
		}
	}
}

// doubt makes the next rest look at a program whatever its traffic. Admission requests do not pass
// through the gateway, and the work that they leave behind may not have shown yet.
func (p *program) doubt() { p.rested = -1 }

func owed(programs []*program) *control.Wait {
	for _, p := range programs {
		if reason := p.watches.owed(); reason != "" {
			return &control.Wait{Component: p.name, Reason: reason}
		}
	}
	return nil
}

func traffic(programs []*program) (total int64) {
	for _, p := range programs {
		total += p.watches.traffic.Load()
	}
	return total
}

// parked are the states of a goroutine that may be waiting for something new to happen.
var parked = []string{"select", "chan receive", "IO wait", "sync.Cond.Wait", "sync.WaitGroup.Wait", "semacquire"}

// midway are frames of a goroutine that is parked with its work unfinished: it is waiting for an
// answer, for its caches, or to try again.
var midway = []string{
	"client-go/rest.(*Request).", "WaitForCacheSync", "WaitForNamedCacheSync", "WaitForSync",
	"client-go/util/retry.", "cenkalti/backoff", "net/http.HandlerFunc.ServeHTTP",
	"utils/controller.reconcile(", ").reconcileHandler(", ").syncUpdateRequest(", ").syncPolicy(",
}

// standing are frames of the goroutines that look busy for good, or whose work nothing waits for.
var standing = []string{
	"runtime/pprof.writeGoroutineStacks(", "net/http.(*connReader).startBackgroundRead", "net/http.(*connReader).backgroundRead(",
	"os/signal.signal_recv(", "report/aggregate.NewController.func", "controllers/certmanager.",
}

// working reports whether any goroutine in a dump has work to do.
func working(dump []byte) bool {
	if !bytes.HasPrefix(dump, []byte("goroutine ")) {
		return true
	}
	for goroutine := range bytes.SplitSeq(dump, []byte("\n\n")) {
		stack, _, _ := bytes.Cut(goroutine, []byte("\ncreated by "))
		_, state, _ := bytes.Cut(stack, []byte("["))
		has := func(frame string) bool { return bytes.Contains(stack, []byte(frame)) }
		waits := slices.ContainsFunc(parked, func(prefix string) bool { return bytes.HasPrefix(state, []byte(prefix)) })
		if (!waits || slices.ContainsFunc(midway, has)) && !slices.ContainsFunc(standing, has) {
			return true
		}
	}
	return false
}
