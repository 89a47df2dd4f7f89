// Package journaltest gives tests a journal of an etcd that lives in memory.
package journaltest

import (
	"context"
	"net"
	"sync"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Open returns the journal of an empty etcd, which lasts as long as the test.
func Open(t testing.TB, changed *signal.Signal) *journal.Journal {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, store := grpc.NewServer(), &etcd{events: make(chan []*mvccpb.Event, 1024)}
	pb.RegisterKVServer(server, store)
	pb.RegisterWatchServer(server, store)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	j, err := journal.Open(t.Context(), listener.Addr().String(), insecure.NewCredentials(), changed)
	must(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

// Store writes a typed object, and returns once the journal has it.
func Store(t testing.TB, j *journal.Journal, resource journal.Resource, object interface {
	metav1.Object
	runtime.Object
},
) {
	t.Helper()
	value, err := journal.Encode(object)
	must(t, err)
	must(t, j.Write(t.Context(), journal.Write{Key: resource.Key(object.GetNamespace(), object.GetName()), Value: value}))
	must(t, j.Sync(t.Context()))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// etcd passes each write to its one watcher and keeps nothing, so every comparison succeeds.
type etcd struct {
	pb.UnimplementedKVServer
	pb.UnimplementedWatchServer

	mu       sync.Mutex
	revision int64
	events   chan []*mvccpb.Event
}

func (e *etcd) Range(context.Context, *pb.RangeRequest) (*pb.RangeResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return &pb.RangeResponse{Header: &pb.ResponseHeader{Revision: e.revision}}, nil
}

func (e *etcd) Txn(_ context.Context, txn *pb.TxnRequest) (*pb.TxnResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.revision++
	var events []*mvccpb.Event
	for _, operation := range txn.Success {
		event := &mvccpb.Event{Type: mvccpb.DELETE, Kv: &mvccpb.KeyValue{Key: operation.GetRequestDeleteRange().GetKey()}}
		if put := operation.GetRequestPut(); put != nil {
			event = &mvccpb.Event{Type: mvccpb.PUT, Kv: &mvccpb.KeyValue{Key: put.Key, Value: put.Value}}
		}
		event.Kv.ModRevision = e.revision
		events = append(events, event)
	}
	e.events <- events
	return &pb.TxnResponse{Header: &pb.ResponseHeader{Revision: e.revision}, Succeeded: true}, nil
}

func (e *etcd) Watch(stream pb.Watch_WatchServer) error {
	for {
		select {
		case <-stream.Context().Done():
			return nil
		case events := <-e.events:
			if err := stream.Send(&pb.WatchResponse{Events: events}); err != nil {
				return err
			}
		}
	}
}
