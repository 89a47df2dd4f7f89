package journal

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// etcd's default limits on one transaction, with room to spare.
const (
	mostOperations = 128
	mostBytes      = 1 << 20
)

// Write is a change to one key. A nil value deletes it.
type Write struct {
	Key   string
	Value []byte
}

// Write changes keys in order, behind the API server's back: no admission, no finalizers. Its
// watchers see each change as usual.
func (j *Journal) Write(ctx context.Context, writes ...Write) error {
	for _, write := range writes {
		if write.Value == nil {
			j.written.Delete(write.Key)
		} else if strings.Contains(write.Key, Private) {
			j.written.Store(write.Key, nil)
		}
	}
	for len(writes) > 0 {
		txn, size := &pb.TxnRequest{}, 0
		for len(writes) > 0 && len(txn.Success) < mostOperations && (size == 0 || size+len(writes[0].Value) < mostBytes) {
			txn.Success = append(txn.Success, writes[0].operation())
			size += len(writes[0].Key) + len(writes[0].Value)
			writes = writes[1:]
		}
		if _, err := j.kv.Txn(ctx, txn); err != nil {
			return fmt.Errorf("writing to etcd: %w", err)
		}
	}
	return nil
}

func (w Write) operation() *pb.RequestOp {
	if w.Value == nil {
		return &pb.RequestOp{Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: &pb.DeleteRangeRequest{Key: []byte(w.Key)}}}
	}
	return &pb.RequestOp{Request: &pb.RequestOp_RequestPut{RequestPut: &pb.PutRequest{Key: []byte(w.Key), Value: w.Value}}}
}

// Touch stores objects again, unchanged, so that their controllers look at them now and not after
// a backoff. If one has changed since, its controller has been woken already.
func (j *Journal) Touch(ctx context.Context, entries ...*Entry) error {
	for _, entry := range entries {
		if err := j.Replace(ctx, entry, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

// Replace stores a new value, unless the key has changed since the entry.
func (j *Journal) Replace(ctx context.Context, entry *Entry, value []byte) error {
	_, err := j.kv.Txn(ctx, &pb.TxnRequest{
		Compare: []*pb.Compare{{
			Key: []byte(entry.Key), Target: pb.Compare_MOD, Result: pb.Compare_EQUAL,
			TargetUnion: &pb.Compare_ModRevision{ModRevision: entry.Revision},
		}},
		Success: []*pb.RequestOp{Write{Key: entry.Key, Value: value}.operation()},
	})
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	return nil
}

// SetBaseline makes the present state the one that Undo returns to, and forgets the history.
func (j *Journal) SetBaseline() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.baseline, j.history, j.churn = map[string]*Entry{}, newHistory(), newChurn()
}

// Undo lists the writes that would restore the baseline. Owners come before what they own, so
// that no controller replaces what has just been removed.
func (j *Journal) Undo() []Write {
	j.mu.RLock()
	defer j.mu.RUnlock()
	var writes []Write
	for key, was := range j.baseline {
		is := j.entries[resourceOfKey(key)][key]
		switch {
		case j.isHousekeeping(key) && !j.isStray(key):
		case was == nil && is != nil:
			writes = append(writes, Write{Key: key})
		case was != nil && (is == nil || !bytes.Equal(was.Value, is.Value)):
			writes = append(writes, Write{Key: key, Value: was.Value})
		}
	}
	rank := map[Resource]int{Deployments: -1, ReplicaSets: 1, Pods: 2, Nodes: 3, Definitions: 4}
	slices.SortFunc(writes, func(a, b Write) int {
		return cmp.Or(rank[a.Resource()]-rank[b.Resource()], strings.Compare(a.Key, b.Key))
	})
	return writes
}

// Dump returns every key apart from housekeeping, sorted.
func (j *Journal) Dump() []Write {
	j.mu.RLock()
	defer j.mu.RUnlock()
	var writes []Write
	for entries := range maps.Values(j.entries) {
		for key, entry := range entries {
			if !j.isHousekeeping(key) {
				writes = append(writes, Write{Key: key, Value: entry.Value})
			}
		}
	}
	slices.SortFunc(writes, func(a, b Write) int { return strings.Compare(a.Key, b.Key) })
	return writes
}

// Resource is the kind of object that the write is to.
func (w Write) Resource() Resource { return resourceOfKey(w.Key) }
