package components

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// EventKind says what an Event reports.
type EventKind int

// The kinds of event. Nothing is reported about a component that is already installed.
const (
	Started EventKind = iota // a build or download began
	Working                  // it is still going
	Waiting                  // another run is installing the same version
	Done                     // it is installed
	Notice                   // something was repaired or worked around
)

// Event is one line of progress.
type Event struct {
	Kind      EventKind
	Component Component
	Version   string
	Detail    string // what was started or noticed
	Elapsed   time.Duration
	Modules   int64 // Go modules downloaded so far
	Packages  int64 // Go packages compiled so far
	Bytes     int64 // bytes of official binaries downloaded so far
}

// String words the event as a line of progress, with no newline.
func (e Event) String() string {
	text := e.Detail
	elapsed := e.Elapsed.Round(time.Second)
	switch e.Kind {
	case Started, Notice:
	case Waiting:
		text = "waiting for another run that is installing it"
		if elapsed > 0 {
			text += fmt.Sprintf(" (%s)", elapsed)
		}
	case Working:
		parts := []string{elapsed.String()}
		if e.Modules > 0 {
			parts = append(parts, count(e.Modules, "module")+" downloaded")
		}
		if e.Packages > 0 {
			parts = append(parts, count(e.Packages, "package")+" compiled")
		}
		if e.Bytes > 0 {
			parts = append(parts, fmt.Sprintf("%d MiB downloaded", e.Bytes>>20))
		}
		text = "still working (" + strings.Join(parts, ", ") + ")"
	case Done:
		text = fmt.Sprintf("installed in %s", elapsed)
	}
	return fmt.Sprintf("%s %s: %s", e.Component, e.Version, text)
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// tally counts the work of one install while a heartbeat reads it.
type tally struct{ modules, packages, bytes atomic.Int64 }

// Write counts downloaded bytes.
func (t *tally) Write(p []byte) (int, error) {
	t.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (s *Store) report(event Event) {
	if s.progress == nil {
		return
	}
	s.progressMu.Lock()
	defer s.progressMu.Unlock()
	s.progress(event)
}

// heartbeat repeats the event, with the time and the work so far, until the function it returns is called.
func (s *Store) heartbeat(event Event, work *tally) (stop func()) {
	start := time.Now()
	ticker := time.NewTicker(s.beat)
	done := make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				event.Elapsed = time.Since(start)
				event.Modules, event.Packages, event.Bytes = work.modules.Load(), work.packages.Load(), work.bytes.Load()
				s.report(event)
			}
		}
	}()
	// A send, not a close, so that no beat follows the stop.
	return func() { done <- struct{}{} }
}
