package components

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestRacingRunsBuildOnce(t *testing.T) {
	dir := t.TempDir()
	stores := []*watchedStore{openStore(t, dir), openStore(t, dir), openStore(t, dir)}
	var runs errgroup.Group
	for _, store := range stores {
		runs.Go(func() error {
			install, err := store.Get(t.Context(), Etcd, "", EtcdProgram)
			if err != nil {
				return err
			}
			return exec.CommandContext(t.Context(), install.Program(EtcdProgram)).Run()
		})
	}
	must(t, runs.Wait())
	builds := 0
	for _, store := range stores {
		builds += len(store.seen(Started))
	}
	equal(t, builds, 1)
}

func TestAnInstallUnderWayBlocksOnlyThoseWhoNeedIt(t *testing.T) {
	other := openStore(t, t.TempDir())
	at := other.plant(t, thisPlatform, Kubernetes, "1.90.2")
	lock := at.lock()
	must(t, lock.Lock())
	defer func() { must(t, lock.Unlock()) }()
	must(t, os.Mkdir(at.work(), 0o755))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	store, err := Open(Options{Dir: other.Dir(), Progress: func(e Event) {
		if e.Kind == Waiting {
			cancel()
		}
	}})
	must(t, err)
	_, err = store.Get(ctx, Kubernetes, "1.90.2", KubeAPIServer)
	must(t, err)
	_, err = store.Get(ctx, Kubernetes, "1.90.2", Kubectl)
	equal(t, errors.Is(err, context.Canceled), true)
	equal(t, exists(at.work()), true)
}

func TestAnEndedRunLeavesNoProcessAndTheNextCleansUp(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			store := openStore(t, t.TempDir())
			at := store.slot(thisPlatform, Etcd, DefaultEtcd)
			t.Run("end it", func(t *testing.T) {
				// A stand-in for go and its compiler holds a pipe open, which reads as ended once both are dead.
				pipe := filepath.Join(t.TempDir(), "pipe")
				must(t, syscall.Mkfifo(pipe, 0o600))
				beforeBuild(t, "exec 3>'"+pipe+"'; sleep 3600 & echo >&3; wait")
				run := exec.CommandContext(t.Context(), os.Args[0])
				run.Env = append(os.Environ(), childVariable+"=etcd "+DefaultEtcd+" etcd", "LANDFALL_CACHE="+store.Dir())
				must(t, run.Start())

				held, err := os.Open(pipe)
				must(t, err)
				_, err = held.Read(make([]byte, 1))
				must(t, errors.Join(err, run.Process.Signal(signal)))
				_, err = io.ReadAll(held)
				must(t, errors.Join(err, held.Close()))
				equal(t, run.Wait() != nil, true)
			})
			equal(t, exists(at.dir), false)
			equal(t, exists(at.work()), signal == syscall.SIGKILL)

			store.mustGet(t, Kwok, "")
			equal(t, exists(at.work()), false)
			store.mustGet(t, Etcd, "", EtcdProgram)
			equal(t, len(store.seen(Waiting)), 0)
		})
	}
}
