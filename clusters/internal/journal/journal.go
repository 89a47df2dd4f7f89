// Package journal mirrors a cluster's etcd through one watch. That one stream has every change
// in order, which no set of API watches has: the mirror is always a state that really existed,
// one request proves that it is current, and it knows exactly what a reset has to undo.
package journal

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Private is in the key of every object that Landfall keeps for its own use. Changes to those
// are not activity, and a reset leaves those alone that Landfall wrote.
const Private = clusters.ReservedName

const leases Resource = "leases"

// Keys that the servers write on timers of their own, or that belong to this run's credentials.
var housekeeping = []string{
	Events.Key("", ""), Prefix + "masterleases/", Prefix + "peerserverleases/", Prefix + "leases/kube-",
	Prefix + "configmaps/kube-system/extension-apiserver-authentication",
	Prefix + "configmaps/kube-system/kube-apiserver-legacy-service-account-token-tracking",
}

// Mark is a place in the changes of one resource. A transaction gives several one revision.
type Mark struct {
	Revision int64
	Count    int
}

// Advance moves the mark past one more change.
func (m *Mark) Advance(revision int64) {
	if revision != m.Revision {
		*m = Mark{Revision: revision}
	}
	m.Count++
}

// Covers reports whether the mark is at or after another.
func (m *Mark) Covers(other Mark) bool {
	return m.Revision > other.Revision || m.Revision == other.Revision && m.Count >= other.Count
}

// Journal is the mirror of one etcd.
type Journal struct {
	conn    *grpc.ClientConn
	kv      pb.KVClient
	changed *signal.Signal

	// written has the private keys that Landfall has stored.
	written sync.Map

	mu       sync.RWMutex
	broken   error
	revision int64
	entries  map[Resource]map[string]*Entry
	// children indexes Pods and workloads by the UID of their controller.
	children map[types.UID]map[string]*Entry
	byUID    map[types.UID]*Entry
	marks    map[Resource]Mark
	edited   map[Resource]int64
	activity Activity
	ignored  []func(key string) bool
	// baseline holds, for each key changed since the baseline, what it held then: nil for nothing.
	baseline map[string]*Entry
	history  history
	churn    churn
}

// Activity has the revisions of the latest changes that matter.
type Activity struct {
	// Any is the last change of any object, apart from housekeeping.
	Any int64
	// World leaves out the scheduler's own notes on Pods that it refused.
	World int64
}

// Open connects to etcd, waiting for it to listen, and mirrors it until Close.
func Open(ctx context.Context, target string, creds credentials.TransportCredentials, changed *signal.Signal) (*Journal, error) {
	conn, err := grpc.NewClient(target,
		grpc.WithTransportCredentials(creds),
		grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 2 * time.Millisecond, Multiplier: 1.05, MaxDelay: time.Second},
			MinConnectTimeout: time.Minute,
		}),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	j := newJournal(conn, changed)
	if err := j.start(ctx); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("reading etcd: %w", err)
	}
	return j, nil
}

func newJournal(conn *grpc.ClientConn, changed *signal.Signal) *Journal {
	return &Journal{
		conn: conn, kv: pb.NewKVClient(conn), changed: changed,
		entries: map[Resource]map[string]*Entry{}, marks: map[Resource]Mark{}, edited: map[Resource]int64{},
		children: map[types.UID]map[string]*Entry{}, byUID: map[types.UID]*Entry{},
		baseline: map[string]*Entry{}, history: newHistory(), churn: newChurn(),
	}
}

// Close ends the mirror.
func (j *Journal) Close() error { return j.conn.Close() }

var everyKey = []byte{0}

func (j *Journal) start(ctx context.Context) error {
	all, err := j.kv.Range(ctx, &pb.RangeRequest{Key: everyKey, RangeEnd: everyKey})
	if err != nil {
		return err
	}
	for _, kv := range all.Kvs {
		j.record(kv, false)
	}
	j.revision = all.Header.Revision
	watch, err := pb.NewWatchClient(j.conn).Watch(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	err = watch.Send(&pb.WatchRequest{RequestUnion: &pb.WatchRequest_CreateRequest{
		CreateRequest: &pb.WatchCreateRequest{Key: everyKey, RangeEnd: everyKey, StartRevision: j.revision + 1},
	}})
	if err == nil {
		go j.follow(watch)
	}
	return err
}

func (j *Journal) follow(watch pb.Watch_WatchClient) {
	for {
		response, err := watch.Recv()
		if err == nil && response.Canceled {
			err = fmt.Errorf("the watch was cancelled: %s", response.CancelReason)
		}
		j.mu.Lock()
		if j.broken = err; err == nil {
			for _, event := range response.Events {
				j.record(event.Kv, event.Type == mvccpb.DELETE)
				j.revision = event.Kv.ModRevision
			}
		}
		j.mu.Unlock()
		j.changed.Fire()
		if err != nil {
			return
		}
	}
}

func (j *Journal) record(kv *mvccpb.KeyValue, deleted bool) {
	key := string(kv.Key)
	if !strings.HasPrefix(key, Prefix) {
		return
	}
	resource := resourceOfKey(key)
	before := j.entries[resource][key]
	var after *Entry
	if deleted {
		delete(j.entries[resource], key)
	} else {
		after = &Entry{Key: key, Resource: resource, Revision: kv.ModRevision, Edited: kv.ModRevision, Value: kv.Value}
		if before != nil && bytes.Equal(before.Value, after.Value) {
			after.Edited = before.Edited
		}
		if j.entries[resource] == nil {
			j.entries[resource] = map[string]*Entry{}
		}
		j.entries[resource][key] = after
	}
	j.advance(resource, kv.ModRevision)
	if resource == Pods && (active(before) || active(after)) {
		j.advance(ActivePods, kv.ModRevision)
	}
	if bound(before) || bound(after) {
		j.advance(BoundPods, kv.ModRevision)
	}
	if j.isHousekeeping(key) {
		if _, known := j.baseline[key]; before == nil && !known && j.isStray(key) {
			j.baseline[key] = nil
		}
		return
	}
	j.index(before, after)
	if after != nil && after.Edited != after.Revision {
		return
	}
	if _, known := j.baseline[key]; !known {
		j.baseline[key] = before
	}
	j.edited[resource], j.activity.Any = kv.ModRevision, kv.ModRevision
	if resource != Pods || !onlyVerdictChanged(before, after) {
		j.activity.World = kv.ModRevision
	}
	j.history.record(before, after, kv.ModRevision)
	j.churn.record(before, after)
}

func (j *Journal) advance(resource Resource, revision int64) {
	mark := j.marks[resource]
	mark.Advance(revision)
	j.marks[resource] = mark
}

// index decodes only Pods and workloads: definitions can be megabytes of JSON that nobody reads.
func (j *Journal) index(before, after *Entry) {
	if before != nil && indexed(before.Resource) {
		delete(j.byUID, before.Object().GetUID())
		if owner := metav1.GetControllerOfNoCopy(before.Object()); owner != nil {
			if delete(j.children[owner.UID], before.Key); len(j.children[owner.UID]) == 0 {
				delete(j.children, owner.UID)
			}
		}
	}
	if after != nil && indexed(after.Resource) {
		j.byUID[after.Object().GetUID()] = after
		if owner := metav1.GetControllerOfNoCopy(after.Object()); owner != nil {
			if j.children[owner.UID] == nil {
				j.children[owner.UID] = map[string]*Entry{}
			}
			j.children[owner.UID][after.Key] = after
		}
	}
}

// Ignore treats more keys as housekeeping: a heartbeat of an add-on, say.
func (j *Journal) Ignore(matches func(key string) bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ignored = append(j.ignored, matches)
}

func (j *Journal) isHousekeeping(key string) bool {
	for _, prefix := range housekeeping {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	for _, matches := range j.ignored {
		if matches(key) {
			return true
		}
	}
	return strings.Contains(key, Private)
}

// isStray reports whether a new key that counts as housekeeping has to go at a reset all the same: a
// Lease, or an object with Landfall's name that Landfall did not write.
func (j *Journal) isStray(key string) bool {
	_, own := j.written.Load(key)
	return !own && (resourceOfKey(key) == leases || strings.Contains(key, Private) && resourceOfKey(key) != Events)
}

// Sync returns once the mirror has every write that anyone could have known of before the call.
func (j *Journal) Sync(ctx context.Context) error {
	// etcd tells its watchers of a write before it raises its revision, so a serializable read could miss one.
	response, err := j.kv.Range(ctx, &pb.RangeRequest{Key: everyKey, CountOnly: true})
	if err != nil {
		return fmt.Errorf("reading etcd: %w", err)
	}
	return j.Reach(ctx, response.Header.Revision)
}

// Reach returns once the mirror is at or after a revision.
func (j *Journal) Reach(ctx context.Context, revision int64) error {
	var broken error
	err := j.changed.Until(ctx, func() bool {
		j.mu.RLock()
		defer j.mu.RUnlock()
		broken = j.broken
		return j.revision >= revision || broken != nil
	})
	if broken != nil {
		return fmt.Errorf("watching etcd: %w", broken)
	}
	return err
}
