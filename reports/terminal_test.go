package reports

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/landfall/landfall/harness/result"
)

// onScreen gives what a short run writes to a terminal of 40 columns.
func onScreen(t *testing.T) string {
	reader, screen, err := pty.Open()
	must(t, err)
	must(t, pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 40}))
	written := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(reader) // Linux ends a closed terminal with an error.
		written <- data
	}()
	run := runOf(scenarioOf("first", result.Passed))
	terminal := NewTerminal(screen, TerminalOptions{})
	terminal.Begin(1)
	terminal.Status("building kube-apiserver, which takes a while")
	terminal.Status("")
	terminal.Started("first")
	terminal.Finished(run.Scenarios[0])
	terminal.End(run)
	must(t, screen.Close())
	got := string(<-written)
	must(t, reader.Close())
	return strings.ReplaceAll(got, "\r\n", "\n")
}

func TestOnATerminal(t *testing.T) {
	const erase = "\r\x1b[K"
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	contains(t, onScreen(t), "\x1b[32mPASS\x1b[0m")

	t.Setenv("NO_COLOR", "1")
	const verdict = "PASS  first (75ms)\n\n1 passed in 1.4s\n"
	if got, want := onScreen(t), "[0/1] building kube-apiserver, which..."+erase+"[0/1] first"+erase+verdict; got != want {
		t.Errorf("with NO_COLOR got %q, want %q", got, want)
	}

	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "dumb")
	if got, want := onScreen(t), "building kube-apiserver, which takes a while\n"+verdict; got != want {
		t.Errorf("with TERM=dumb got %q, want %q", got, want)
	}
}

func TestParallelScenariosDoNotInterleave(t *testing.T) {
	var b strings.Builder
	terminal := NewTerminal(&b, TerminalOptions{})
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			s := pendingScenario()
			s.Name = fmt.Sprint("scenario-", i)
			terminal.Started(s.Name)
			terminal.Status(s.Name)
			terminal.Finished(s)
		})
	}
	group.Wait()
	var explanation text
	sample := pendingScenario()
	explanation.blocks("      ", mainOf(scenarioBlocks(&sample)))
	if got := strings.Count(b.String(), ")\n"+explanation.String()); got != 50 {
		t.Errorf("%d whole explanations", got)
	}
}

func TestEndExplainsFailuresThatItHasNotSeen(t *testing.T) {
	var b strings.Builder
	terminal := NewTerminal(&b, TerminalOptions{})
	terminal.End(mixedRun())
	terminal.End(mixedRun())
	if got := strings.Count(b.String(), "FAIL  third-replica-runs"); got != 2 {
		t.Errorf("two runs explained the failure %d times", got)
	}
	if want := "\n1 passed, 4 failed, 1 with bad input, 1 errored, 1 skipped, 1 check skipped in 1.4s\n"; !strings.HasSuffix(b.String(), want) {
		t.Errorf("the last line is not %q:\n%s", want, b.String())
	}
}
