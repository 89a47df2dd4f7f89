package karmada

import (
	"context"
	"encoding/json"
	"maps"
	"path"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// probeUIDs hash to an odd and an even number, which is all that Karmada's choice of who gets a
// spare replica depends on.
var probeUIDs = [2]string{"a", "b"}

// weighTies takes in the scheduler's latest decisions. For each division of replicas it then has
// the scheduler divide them again, for private copies of the binding with other UIDs.
func (k *addon) weighTies(ctx context.Context) error {
	regions := map[string]string{}
	for _, c := range k.store.clusters() {
		regions[c.Name] = c.Spec.Region
	}
	decisions, histories := k.evidence.take(), map[string]*history{}
	var probes []journal.Write
	probed := map[*history][2]string{}
	for _, b := range k.store.bindings() {
		h := k.evidence.histories[b.key()]
		if h == nil || h.binding != b.UID {
			h = &history{binding: b.UID}
		}
		histories[b.key()] = h
		if b.Spec.Placement == nil || len(decisions[b.key()]) == 0 {
			continue
		}
		before := h.result
		for _, d := range decisions[b.key()] {
			h.record(d, b, regions)
		}
		if p := b.Spec.Placement; !p.divided() || b.Spec.Replicas == 0 || len(h.result) == 0 || !p.static() && maps.Equal(before, h.result) {
			continue
		}
		names := [2]string{k.canaryName(), k.canaryName()}
		for i, name := range names {
			probe, err := probeOf(b, name, probeUIDs[i], h.previous)
			if err != nil {
				return err
			}
			probes = append(probes, probe)
		}
		probed[h] = names
	}
	k.evidence.histories = histories
	if len(probes) == 0 {
		return nil
	}
	if err := k.askScheduler(ctx, probes...); err != nil {
		return err
	}
	for h, names := range probed {
		h.compare(k.evidence.resultOf(path.Join(journal.Private, names[0])), k.evidence.resultOf(path.Join(journal.Private, names[1])))
	}
	return nil
}

// probeOf copies a binding as it was before its latest decision. The copy names an object that
// does not exist, so nothing is sent anywhere.
func probeOf(b *binding, name, uid string, previous clusters.Split) (journal.Write, error) {
	var original struct {
		Spec   map[string]json.RawMessage
		Status struct {
			Affinity string `json:"schedulerObservingAffinityName,omitempty"`
		}
	}
	if err := json.Unmarshal(b.entry.Value, &original); err != nil {
		return journal.Write{}, err
	}
	var start []target
	var replicas int
	for member, count := range previous {
		start, replicas = append(start, target{Name: member, Replicas: count}), replicas+count
	}
	if b.Spec.RescheduleTriggeredAt != "" && replicas == b.Spec.Replicas {
		start = nil
	}
	spec, ref := original.Spec, b.Spec.Resource.Ref
	for _, field := range []string{"propagateDeps", "requiredBy", "failover", "suspension", "schedulePriority", "rescheduleTriggeredAt"} {
		delete(spec, field)
	}
	// These values are plain data, which always encodes.
	spec["clusters"], _ = json.Marshal(start)
	spec["resource"], _ = json.Marshal(map[string]string{"apiVersion": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": name, "uid": uid})
	status, _ := json.Marshal(original.Status)
	encoded, err := json.Marshal(spec)
	return privateBinding(name, encoded, status), err
}

// compare turns the difference between the two probes into a tie.
func (h *history) compare(a, b clusters.Split) {
	if len(a) == 0 || len(b) == 0 {
		return
	}
	for _, pair := range [][2]clusters.Split{{a, b}, {b, a}} {
		from, to := pair[0], pair[1]
		if maps.Equal(to, h.result) {
			continue
		}
		shift := maps.Clone(to)
		for member, replicas := range from {
			shift[member] -= replicas
		}
		if maps.DeleteFunc(shift, func(_ string, change int) bool { return change == 0 }); len(shift) > 0 {
			h.ties = append(h.ties, tie{shift: shift})
		}
	}
}
