package components

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
)

const wrapperHeader = "module wrapper\n"

// goTool runs the go command in a folder of its own.
type goTool struct {
	path string
	dir  string
	work *tally
}

// newGoTool makes dir an empty module, so that no module or workspace around it has a say.
func newGoTool(dir string, work *tally) (goTool, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return goTool{}, errNoGo
	}
	tool := goTool{path, dir, work}
	return tool, tool.writeModule([]byte(wrapperHeader))
}

func (g goTool) writeModule(content []byte) error {
	return os.WriteFile(filepath.Join(g.dir, "go.mod"), content, 0o644)
}

// environ keeps the user's say over where modules and toolchains come from and where they are cached, and takes
// away their say over what is built. No value is empty, because an empty one defers to `go env -w`.
func (g goTool) environ() []string {
	// Left to itself, the compiler spends a fifth of its time collecting garbage.
	return append(append([]string{"GOGC=400", "GOMEMLIMIT=2GiB"}, os.Environ()...),
		"GOFLAGS=-buildvcs=false", "GOWORK=off", "GO111MODULE=on", "CGO_ENABLED=0",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		"GOAMD64=v1", "GOARM64=v8.0", // the cache may move to an older processor
		"GOTMPDIR="+g.dir, // a killed build's files go with the folder
		"PWD="+g.dir,
	)
}

// run returns the command's standard output, even when it fails.
func (g goTool) run(ctx context.Context, args ...string) ([]byte, error) {
	group, err := startProcessGroup()
	if err != nil {
		return nil, err
	}
	defer group.wait()

	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, g.path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout = g.dir, g.environ(), &stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.leader.Process.Pid}
	cmd.Cancel = group.lifeline.Close
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	var complaints string
	if err = cmd.Start(); err == nil {
		complaints = g.follow(stderr)
		err = cmd.Wait()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && complaints == "":
		// Not wrapped: a go command that may not be run says nothing about the cache's permissions.
		complaints = err.Error()
	case err == nil:
		return stdout.Bytes(), nil
	}
	return stdout.Bytes(), goFailure(args[0], complaints)
}

// follow counts the lines of progress, and returns the last of the others.
func (g goTool) follow(stderr io.Reader) string {
	const kept = 20
	var others []string
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		switch line := lines.Text(); {
		case line == "":
		case strings.HasPrefix(line, "go: downloading "):
			g.work.modules.Add(1)
		case !strings.ContainsAny(line, " \t:"): // -v prints the import path of each package that it compiles
			g.work.packages.Add(1)
		default:
			others = append(others[max(0, len(others)-kept+1):], line)
		}
	}
	_, _ = io.Copy(io.Discard, stderr) // after an overlong line, so that go is never blocked
	return strings.Join(others, "\n")
}

var needsNewerGo = regexp.MustCompile(`requires go >= (\S+) \(running go ([^\s;)]+)`)

func goFailure(verb, complaints string) error {
	if match := needsNewerGo.FindStringSubmatch(complaints); match != nil {
		return fmt.Errorf("it needs Go %s or newer, and this is Go %s. Install a newer Go (https://go.dev/dl/), "+
			"or set GOTOOLCHAIN=auto to let Go fetch one", match[1], match[2])
	}
	return fmt.Errorf("go %s: %s", verb, complaints)
}

// processGroup ends the go command with its compilers and linkers, even when this process is killed outright.
// Its leader is a shell that waits for a pipe to close, which the system does for a dead process too, and then
// kills the group. Linux's parent-death signal would reach go alone, and macOS has none.
type processGroup struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

func startProcessGroup() (processGroup, error) {
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return processGroup{}, err
	}
	return processGroup{leader, lifeline}, leader.Start()
}

// wait kills whatever is left of the group. The leader dies by its own signal, which is no error.
func (p processGroup) wait() {
	_ = p.lifeline.Close()
	_ = p.leader.Wait()
}
