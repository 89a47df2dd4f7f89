package apiserver

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/signal"
)

var writes = flag.Int("writes", 5000, "writes to race with Sync")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A component acts on what its watch has told it, and the gateway judges that request by the journal.
func TestSyncHasWhatAnotherWatcherHasSeen(t *testing.T) {
	store, err := components.Open(components.Options{})
	must(t, err)
	etcd, err := store.Get(t.Context(), components.Etcd, "", components.EtcdProgram)
	must(t, err)
	kubernetes, err := store.Get(t.Context(), components.Kubernetes, "", components.KubeAPIServer)
	must(t, err)
	run, err := control.NewRun(store, kubernetes)
	must(t, err)
	defer func() { must(t, run.Group.Close()) }()
	server, err := Start(t.Context(), run, control.Plan{}, etcd)
	must(t, err)
	defer func() { must(t, server.Journal.Close()) }()
	told := &signal.Signal{}
	other, err := journal.Open(t.Context(), "unix://"+run.Group.Path(socketName("")), insecure.NewCredentials(), told)
	must(t, err)
	defer func() { must(t, other.Close()) }()

	ctx, written := context.WithCancel(t.Context())
	var group errgroup.Group
	group.Go(func() (err error) {
		defer written()
		for i := 0; i < *writes && err == nil; i++ {
			err = other.Write(ctx, journal.Write{Key: "/counter", Value: []byte(strconv.Itoa(i))})
		}
		return err
	})
	group.Go(func() error {
		for seen := int64(0); other.Reach(ctx, seen+1) == nil; {
			seen = other.Revision()
			if err := server.Journal.Sync(t.Context()); err != nil {
				return err
			}
			if at := server.Journal.Revision(); at < seen {
				return fmt.Errorf("the journal is at revision %d, and another watcher has seen %d", at, seen)
			}
		}
		return nil
	})
	must(t, group.Wait())
}
