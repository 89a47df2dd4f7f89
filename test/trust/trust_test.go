// Package trust_test does to Landfall what machines and people do: it interrupts, kills, pauses
// and starves it. With -soak, as make soak passes, it does far more of each.
package trust_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/harness/scenario"
)

var (
	soak   = flag.Bool("soak", false, "run the long forms")
	binary string
)

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "landfall-trust-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(folder, "landfall")
	code := 1
	if output, err := exec.Command("go", "build", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", binary, "../../cmd/landfall").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, output)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(code)
}

func sized(usual, long int) int {
	if *soak {
		return long
	}
	return usual
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, paths ...string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Load(paths, scenario.Options{})
	must(t, err)
	return scenarios
}

// await is for what another process does, which sends this one no signal.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// process is a line of ps.
type process struct {
	pid, parent int
	program     string
}

func processes(t *testing.T) []process {
	t.Helper()
	output, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	must(t, err)
	var all []process
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 3 && !strings.HasPrefix(fields[2], "Z") {
			pid, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			all = append(all, process{pid, parent, filepath.Base(fields[3])})
		}
	}
	return all
}

func childrenOf(t *testing.T, parent int) (children []process) {
	t.Helper()
	for _, p := range processes(t) {
		if p.parent == parent && p.program != "ps" {
			children = append(children, p)
		}
	}
	return children
}
