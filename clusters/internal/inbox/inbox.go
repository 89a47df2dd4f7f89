// Package inbox tells whether Landfall has dealt with all that has reached one of its pipes or sockets.
package inbox

import (
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Inbox is a file that one goroutine takes things from, dealing with each before it takes the next.
type Inbox struct {
	file    syscall.RawConn
	waiting atomic.Bool
}

// Of returns the inbox of an open pipe or socket.
func Of(file syscall.Conn) *Inbox {
	raw, _ := file.SyscallConn() // it fails only for a nil file
	return &Inbox{file: raw}
}

// Await is called before each read. It returns once that will not block, be it with an error.
func (i *Inbox) Await() {
	_ = i.file.Read(func(fd uintptr) bool {
		ready := readable(fd)
		i.waiting.Store(!ready)
		return ready
	})
	i.waiting.Store(false)
}

// Empty reports whether all that arrived before the call has been dealt with: it has left the
// kernel, and after that the reader was seen to be back for more.
func (i *Inbox) Empty() bool {
	unread := true
	_ = i.file.Control(func(fd uintptr) { unread = readable(fd) })
	return !unread && i.waiting.Load()
}

func readable(fd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if err != unix.EINTR { //nolint:errorlint // a bare errno
			return ready != 0
		}
	}
}
