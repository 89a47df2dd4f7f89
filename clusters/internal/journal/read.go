package journal

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Activity returns the revisions of the latest changes that matter.
func (j *Journal) Activity() Activity {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.activity
}

// Revision is that of the latest write of any kind.
func (j *Journal) Revision() int64 {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.revision
}

// Mark is the latest write to a resource, whatever it changed.
func (j *Journal) Mark(resource Resource) Mark {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.marks[resource]
}

// Edited is the revision of the latest change to any of the resources, apart from housekeeping.
func (j *Journal) Edited(resources ...Resource) int64 {
	j.mu.RLock()
	defer j.mu.RUnlock()
	var latest int64
	for _, resource := range resources {
		latest = max(latest, j.edited[resource])
	}
	return latest
}

// Entry returns what a key holds, or nil.
func (j *Journal) Entry(key string) *Entry {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.entries[resourceOfKey(key)][key]
}

// Entries returns all of a resource, in no order.
func (j *Journal) Entries(resource Resource) []*Entry {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return slices.AppendSeq(make([]*Entry, 0, len(j.entries[resource])), maps.Values(j.entries[resource]))
}

// ByUID returns a Pod or a workload, or nil.
func (j *Journal) ByUID(uid types.UID) *Entry {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.byUID[uid]
}

// Changed returns the present objects that were created or changed since the baseline.
func (j *Journal) Changed() []*Entry {
	j.mu.RLock()
	defer j.mu.RUnlock()
	var changed []*Entry
	for key := range j.baseline {
		if entry := j.entries[resourceOfKey(key)][key]; entry != nil {
			changed = append(changed, entry)
		}
	}
	return changed
}

// Existed reports whether the key held an object at any time since the baseline.
func (j *Journal) Existed(key string) bool {
	j.mu.RLock()
	defer j.mu.RUnlock()
	_, changed := j.baseline[key]
	return changed || j.entries[resourceOfKey(key)][key] != nil
}

// Get returns one object, if it exists and has the type.
func Get[T metav1.Object](j *Journal, resource Resource, namespace, name string) (object T, ok bool) {
	if entry := j.Entry(resource.Key(namespace, name)); entry != nil {
		object, ok = entry.Object().(T)
	}
	return object, ok
}

// List returns the objects of a resource that have the type, in no order.
func List[T metav1.Object](j *Journal, resource Resource) []T { return typed[T](j.Entries(resource)) }

// ChildEntries returns the Pods or workloads that an owner controls, in no order.
func (j *Journal) ChildEntries(owner types.UID) []*Entry {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return slices.Collect(maps.Values(j.children[owner]))
}

// Children returns those of them that have the type.
func Children[T metav1.Object](j *Journal, owner types.UID) []T {
	return typed[T](j.ChildEntries(owner))
}

func typed[T metav1.Object](entries []*Entry) []T {
	objects := make([]T, 0, len(entries))
	for _, entry := range entries {
		if object, ok := entry.Object().(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
