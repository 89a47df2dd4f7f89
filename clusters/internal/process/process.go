package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/landfall/landfall/clusters"
)

const (
	tailLines   = 15
	longestLine = 64 << 10
	shownLine   = 600
)

// Command describes a component, apart from the code that runs it.
type Command struct {
	// Name is how messages refer to the component.
	Name    string
	Program string
	Args    []string
	// Env is added to a bare environment: the user's proxies and kubeconfig are not passed on.
	Env []string
	// Stdin, if set, is a file for the program to read.
	Stdin *os.File
	// Read, if set, sees each line of output, and says whether the line is worth keeping for an
	// error message. The line is valid only during the call.
	Read func(line []byte) (keep bool)
	// Settings are the values that the user chose. If the program exits with one of them in its
	// last words, the fault is the topology's.
	Settings []string
}

// Process is a running component.
type Process struct {
	name    string
	pid     int
	log     tail
	output  output
	sink    *os.File
	stopped atomic.Bool
	exited  chan struct{}
}

// Start runs the command in the run folder. Its exit, unless by Stop, ends [Group.Alive].
func (g *Group) Start(command Command) (*Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, errClosed
	}
	output, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(command.Program, command.Args...)
	cmd.Dir = g.folder.path
	// These programs allocate fast and live briefly: collecting less often shortens their start.
	cmd.Env = append([]string{"HOME=" + g.folder.path, "TMPDIR=" + g.folder.path, "GOGC=200"}, command.Env...)
	cmd.Stdout, cmd.Stderr = sink, sink
	if command.Stdin != nil {
		cmd.Stdin = command.Stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	err = cmd.Start()
	if err != nil {
		_, _ = sink.Close(), output.Close()
		return nil, &clusters.ComponentError{Component: command.Name, Problem: fmt.Sprintf("cannot start: %v", err)}
	}
	p := &Process{name: command.Name, pid: cmd.Process.Pid, sink: sink, exited: make(chan struct{})}
	p.output = outputOf(output)
	g.processes = append(slices.DeleteFunc(g.processes, (*Process).gone), p)
	go func() {
		defer close(p.exited)
		var reading sync.WaitGroup
		reading.Go(func() { p.log.follow(p.output, command.Read) })
		_ = cmd.Wait()
		_ = sink.Close()
		reading.Wait()
		_ = output.Close()
		if !p.stopped.Load() {
			g.fail(p.obituary(cmd.ProcessState, command.Settings))
		}
	}()
	return p, nil
}

// Echo adds a line to the output, after all that the program has written so far.
func (p *Process) Echo(line string) error {
	_, err := p.sink.WriteString("\n" + line + "\n")
	return err
}

// Stop kills the process and waits for it, without failing its group.
func (p *Process) Stop() {
	p.stopped.Store(true)
	if !p.gone() {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
	<-p.exited
}

func (p *Process) gone() bool {
	select {
	case <-p.exited:
		return p.stopped.Load()
	default:
		return false
	}
}

func (p *Process) obituary(state *os.ProcessState, settings []string) error {
	log := p.log.lines()
	if state.ExitCode() > 0 {
		for _, line := range slices.Backward(log) {
			refused := func(setting string) bool { return strings.Contains(line, setting) }
			if (strings.HasPrefix(line, "E") || strings.HasPrefix(line, "F")) && slices.ContainsFunc(settings, refused) {
				return &clusters.SpecError{Message: fmt.Sprintf("%s refuses the topology's settings: %s", p.name, line)}
			}
		}
	}
	return &clusters.ComponentError{Component: p.name, Problem: fmt.Sprintf("died (%s)", state), Log: log}
}

// tail keeps the last lines of a process's output.
type tail struct {
	mu   sync.Mutex
	last []string
}

func (t *tail) follow(output io.Reader, read func([]byte) bool) {
	reader := bufio.NewReaderSize(output, longestLine)
	for {
		line, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		if len(line) == 0 || read != nil && !read(line) {
			continue
		}
		t.mu.Lock()
		t.last = append(t.last[max(0, len(t.last)-tailLines+1):], string(line[:min(len(line), shownLine)]))
		t.mu.Unlock()
	}
}

func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.last)
}
