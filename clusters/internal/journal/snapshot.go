package journal

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Snapshot is a journal at one moment.
type Snapshot struct {
	entries map[string]*Entry
	history history
}

// Snapshot shares its entries with the journal, so it costs little.
func (j *Journal) Snapshot() *Snapshot {
	j.mu.RLock()
	defer j.mu.RUnlock()
	s := &Snapshot{entries: map[string]*Entry{}, history: j.history.clone()}
	for _, entries := range j.entries {
		maps.Copy(s.entries, entries)
	}
	return s
}

// Since lists the keys that have changed since a snapshot, each with what it held then.
func (j *Journal) Since(s *Snapshot) (writes []Write) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	// Any key that differs has changed since the baseline too.
	for key := range j.baseline {
		was, is := s.entries[key], j.entries[resourceOfKey(key)][key]
		switch {
		case was == is || j.isHousekeeping(key):
		case was == nil:
			writes = append(writes, Write{Key: key})
		case is == nil || !bytes.Equal(was.Value, is.Value):
			writes = append(writes, Write{Key: key, Value: was.Value})
		}
	}
	slices.SortFunc(writes, func(a, b Write) int { return strings.Compare(a.Key, b.Key) })
	return writes
}

// Rewind makes the history that of the snapshot, once the keys are.
func (j *Journal) Rewind(s *Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.history = s.history.clone()
}

func (h *history) clone() history {
	return history{
		readiness: slices.Clone(h.readiness), stopped: slices.Clone(h.stopped), stoppedOnce: maps.Clone(h.stoppedOnce),
		pinned: maps.Clone(h.pinned), deleted: maps.Clone(h.deleted), controllers: maps.Clone(h.controllers),
		ended: maps.Clone(h.ended), boundAt: maps.Clone(h.boundAt),
	}
}
