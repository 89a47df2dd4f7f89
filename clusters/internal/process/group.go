// Package process runs components as child processes that never outlive Landfall.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/landfall/landfall/clusters"
)

// The watchdog leads the process group and blocks on a pipe from Landfall. However Landfall
// ends, even by SIGKILL, the pipe closes and the whole group is killed.
const watchdogScript = `trap '' INT TERM HUP; read -r _; kill -s KILL 0`

// Group is the processes of one fleet, and the private folder that they work in.
type Group struct {
	folder   *folder
	watchdog *exec.Cmd
	leash    io.Closer
	alive    context.Context
	fail     context.CancelCauseFunc

	mu        sync.Mutex
	processes []*Process
	ports     []io.Closer
	reserved  sync.Map // of port numbers
	closed    bool
}

var errClosed = errors.New("the clusters were stopped")

// NewGroup makes a run folder, and removes those that killed runs left behind.
func NewGroup() (*Group, error) {
	if err := checkThreads(); err != nil {
		return nil, err
	}
	folder, err := newFolder()
	if err != nil {
		return nil, fmt.Errorf("cannot make a run folder (set TMPDIR to a writable folder): %w", err)
	}
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leash, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the watchdog: %w", err), folder.remove())
	}
	g := &Group{folder: folder, watchdog: watchdog, leash: leash}
	g.alive, g.fail = context.WithCancelCause(context.Background())
	return g, nil
}

// Path returns the path of a file in the run folder.
func (g *Group) Path(name string) string { return filepath.Join(g.folder.path, name) }

// SocketPath is Path for a Unix socket, whose path can have only about a hundred bytes. On Linux it
// leads through this process's handle on the folder, and so is short whatever TMPDIR is.
func (g *Group) SocketPath(name string) (string, error) {
	const longest = 103
	if runtime.GOOS == "linux" {
		return filepath.Join(fmt.Sprint("/proc/self/fd/", g.folder.lock.Fd()), name), nil
	}
	if path := g.Path(name); len(path) > longest {
		return "", fmt.Errorf("TMPDIR is %d characters too long for a Unix socket in it: set it to a shorter path", len(path)-longest)
	}
	return g.Path(name), nil
}

// WriteFile stores a file that only this user can read, and returns its path.
func (g *Group) WriteFile(name string, content []byte) (string, error) {
	path := g.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

// Alive is a context that ends, with the cause, when any process dies or the group is closed.
func (g *Group) Alive() context.Context { return g.alive }

// Bind derives a context that also ends when [Group.Alive] does, and with its cause.
func (g *Group) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	bound, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(g.alive, func() { cancel(context.Cause(g.alive)) })
	return bound, func() { stop(); cancel(nil) }
}

// Blame describes a problem of the named process, with its last lines of output.
func (g *Group) Blame(name, problem string) *clusters.ComponentError {
	g.mu.Lock()
	defer g.mu.Unlock()
	blame := &clusters.ComponentError{Component: name, Problem: problem}
	for _, process := range g.processes {
		if process.name == name {
			blame.Log = process.log.lines()
		}
	}
	return blame
}

// Close kills every process and removes the run folder. Nothing there is worth a graceful stop.
func (g *Group) Close() error {
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return nil
	}
	g.closed = true
	processes, ports := g.processes, g.ports
	g.mu.Unlock()

	g.fail(errClosed)
	_ = syscall.Kill(-g.watchdog.Process.Pid, syscall.SIGKILL)
	_ = g.leash.Close()
	_ = g.watchdog.Wait()
	for _, process := range processes {
		<-process.exited
	}
	for _, port := range ports {
		_ = port.Close()
	}
	return g.folder.remove()
}
