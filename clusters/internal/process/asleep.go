package process

import (
	"fmt"
	"os"

	"github.com/landfall/landfall/clusters/internal/inbox"
)

// Asleep reports whether, at one moment of the call, every thread of the process slept, and whether
// all its output until then has been read. A Go program whose threads all sleep has handled all
// that reached its sockets, and every timer that is due, however starved of CPU it is.
func (p *Process) Asleep() bool {
	asleep, err := threadsAsleep(p.pid)
	return err == nil && asleep && p.output.Empty()
}

// checkThreads fails on a system that would never show a program to be asleep.
func checkThreads() error {
	if _, err := threadsAsleep(os.Getpid()); err != nil {
		return fmt.Errorf("cannot tell when a program is idle: %w", err)
	}
	return nil
}

// output is the pipe that a process writes to.
type output struct {
	pipe *os.File
	*inbox.Inbox
}

func (o output) Read(buffer []byte) (int, error) {
	o.Await()
	return o.pipe.Read(buffer)
}

func outputOf(pipe *os.File) output { return output{pipe: pipe, Inbox: inbox.Of(pipe)} }
