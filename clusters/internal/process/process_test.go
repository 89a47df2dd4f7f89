package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/clusters"
)

func newTestGroup(t *testing.T) *Group {
	t.Helper()
	g, err := NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func causeOfDeath(t *testing.T, script string, settings ...string) error {
	t.Helper()
	g := newTestGroup(t)
	if _, err := g.Start(Command{Name: "part", Program: "/bin/sh", Args: []string{"-c", script}, Settings: settings}); err != nil {
		t.Fatal(err)
	}
	<-g.Alive().Done()
	return context.Cause(g.Alive())
}

func TestADeathNamesTheComponentAndItsLastWords(t *testing.T) {
	err := causeOfDeath(t, `i=0; while [ $i -lt 40 ]; do i=$((i+1)); echo line $i; done; exit 7`)
	died, ok := errors.AsType[*clusters.ComponentError](err)
	if !ok || died.Error() != "part died (exit status 7)" || len(died.Log) != tailLines || !slices.Contains(died.Log, "line 40") {
		t.Errorf("%#v", err)
	}
}

func TestARefusedSettingIsTheTopologysFault(t *testing.T) {
	err := causeOfDeath(t, `echo "Error: unrecognized feature gate: Typo"; exit 1`, "Typo")
	if _, ok := errors.AsType[*clusters.SpecError](err); !ok {
		t.Errorf("%#v", err)
	}
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live := newTestGroup(t)
	abandoned, foreign := filepath.Join(os.TempDir(), folderPrefix+"123"), filepath.Join(os.TempDir(), folderPrefix+"notes")
	if err := errors.Join(os.Mkdir(abandoned, 0o700), os.Mkdir(foreign, 0o700)); err != nil {
		t.Fatal(err)
	}
	newTestGroup(t)
	for path, want := range map[string]bool{live.Path(""): true, foreign: true, abandoned: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: should exist: %t, but: %v", path, want, err)
		}
	}
}

func TestAReservedPortCanBeListenedOn(t *testing.T) {
	port, err := newTestGroup(t).Port()
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", Loopback, port))
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
}

func TestASocketFitsUnderALongTMPDIR(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("a", 120))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	group, err := NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = group.Close() }()
	path, err := group.SocketPath("socket")
	if runtime.GOOS != "linux" {
		if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
			t.Errorf("got %v, want an error that names TMPDIR", err)
		}
		return
	}
	listener, err := net.Listen("unix", path)
	if err == nil {
		_, err = os.Stat(group.Path("socket"))
		_ = listener.Close()
	}
	if err != nil {
		t.Error(err)
	}
}
