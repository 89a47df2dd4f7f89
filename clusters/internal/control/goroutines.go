package control

import (
	"bytes"
	"slices"
)

// Goroutines reads a Go program's dump of its goroutines, for one whose work outlives its queues.
// It is idle when all are waiting for something new to happen.
type Goroutines struct {
	// Midway are the program's own frames of a goroutine that is parked with its work unfinished.
	Midway []string
	// Standing are its frames of the goroutines that look busy for good, or whose work nothing waits for.
	Standing []string
}

// GoroutinesURL is where Go's profiler serves the dump.
const GoroutinesURL = "http://" + Address + "/debug/pprof/goroutine?debug=2"

var (
	// parked are the states of a goroutine that may be waiting for something new to happen.
	parked = []string{"select", "chan receive", "IO wait", "sync.Cond.Wait", "sync.WaitGroup.Wait", "semacquire"}
	// With these frames it is waiting for an answer, for its caches, or to try again.
	midway = []string{
		"client-go/rest.(*Request).", "WaitForCacheSync", "WaitForNamedCacheSync", "WaitForSync",
		"client-go/util/retry.", "cenkalti/backoff", "net/http.HandlerFunc.ServeHTTP", ").reconcileHandler(",
	}
	standing = []string{
		"runtime/pprof.writeGoroutineStacks(", "net/http.(*connReader).startBackgroundRead", "net/http.(*connReader).backgroundRead(",
		"os/signal.signal_recv(",
	}
)

// Read implements [Idle].
func (g Goroutines) Read(dump []byte) (int64, string) {
	if !bytes.HasPrefix(dump, []byte("goroutine ")) {
		return 0, "does not list its goroutines"
	}
	midway, standing := slices.Concat(midway, g.Midway), slices.Concat(standing, g.Standing)
	for goroutine := range bytes.SplitSeq(dump, []byte("\n\n")) {
		stack, _, _ := bytes.Cut(goroutine, []byte("\ncreated by "))
		_, state, _ := bytes.Cut(stack, []byte("["))
		has := func(frame string) bool { return bytes.Contains(stack, []byte(frame)) }
		waits := slices.ContainsFunc(parked, func(prefix string) bool { return bytes.HasPrefix(state, []byte(prefix)) })
		if (!waits || slices.ContainsFunc(midway, has)) && !slices.ContainsFunc(standing, has) {
			return 0, atWork
		}
	}
	return 0, ""
}
