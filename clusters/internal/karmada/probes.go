package karmada

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// A probe is a copy of a binding that the gateway shows to the scheduler alone. It has another UID,
// and may be meant for aliases: copies of the members whose names come in another order.

// probeUIDs hash to an even and an odd number, which is all that Karmada's choice of who gets a
// spare replica depends on.
var probeUIDs = []string{"a", "b"}

// answer is what the scheduler made of a probe.
type answer struct {
	uid string
	// targets is empty if it refused.
	targets []target
	ranking
}

// renaming has the aliases of members and of regions. What is not in it keeps its name.
type renaming struct{ members, regions map[string]string }

func (o order) renaming(all []*registration) renaming {
	r := renaming{members: map[string]string{}, regions: map[string]string{}}
	for region, place := range o.regions {
		if region != "" {
			r.regions[region] = fmt.Sprintf("%s-%04d-%s", journal.Private, place, region)
		}
	}
	for _, c := range all {
		r.members[c.Name] = fmt.Sprintf("%s-%04d-%04d-%s", journal.Private, o.members[c.Name], o.regions[c.Spec.Region], c.Name)
	}
	return r
}

func renamed(aliases map[string]string, name string) string {
	if alias, has := aliases[name]; has {
		return alias
	}
	return name
}

// probe asks about the binding with each UID, in each order or else with the members' own names.
func (k *addon) probe(ctx context.Context, b *binding, uids []string, orders []order) ([]answer, error) {
	if len(orders) == 0 {
		return k.ask(ctx, b, uids, []renaming{{}}, nil)
	}
	all, aliases := k.store.clusters(), map[string]*unstructured.Unstructured{}
	var renamings []renaming
	var known []string
	for _, o := range orders {
		renamings = append(renamings, o.renaming(all))
	}
	for _, c := range all {
		known = append(known, c.Name)
		for _, r := range renamings {
			name := r.members[c.Name]
			if aliases[name] != nil {
				continue
			}
			alias, err := c.content()
			if err != nil {
				return nil, err
			}
			alias.SetName(name)
			_ = unstructured.SetNestedField(alias.Object, renamed(r.regions, c.Spec.Region), "spec", "region") // a Cluster has a spec
			aliases[name], known = alias, append(known, name)
		}
	}
	shown := slices.Collect(maps.Values(aliases))
	k.steering.update(func() { k.steering.probing = true })
	defer k.steering.update(func() { k.steering.probing = false })
	err := k.showMembers(ctx, watch.Added, shown)
	var answers []answer
	if err == nil {
		answers, err = k.ask(ctx, b, uids, renamings, known)
	}
	// The last canary waits out a retry of a real binding that may have met the aliases.
	return answers, errors.Join(err, k.showMembers(ctx, watch.Deleted, shown), k.showBindings(ctx))
}

// ask sends a probe for each renaming and UID. Known has every member that the scheduler knows of.
func (k *addon) ask(ctx context.Context, b *binding, uids []string, renamings []renaming, known []string) ([]answer, error) {
	var probes []*unstructured.Unstructured
	for _, r := range renamings {
		for _, uid := range uids {
			probe, err := probeOf(b, k.canaryName(), uid, r, known)
			if err != nil {
				return nil, err
			}
			probes = append(probes, probe)
		}
	}
	if err := k.showBindings(ctx, probes...); err != nil {
		return nil, err
	}
	heard, answers := k.evidence.take(), make([]answer, len(probes))
	for i, probe := range probes {
		r := renamings[i/len(uids)]
		targets, err := r.targetsIn(heard.patches[probe.GetName()], b)
		if err != nil {
			return nil, fmt.Errorf("reading %s's decision on %s: %w", k.scheduler.Name, b.key(), err)
		}
		answers[i] = answer{uid: uids[i%len(uids)], targets: targets, ranking: heard.rankings[probe.GetName()]}
	}
	return answers, nil
}

// targetsIn reads the scheduler's patch to a probe, with the members' own names.
func (r renaming) targetsIn(patch []byte, b *binding) ([]target, error) {
	if patch == nil {
		return nil, nil
	}
	var patched struct {
		Spec struct{ Clusters json.RawMessage }
	}
	if err := json.Unmarshal(patch, &patched); err != nil || patched.Spec.Clusters == nil {
		return byName(b.Spec.Clusters), err
	}
	var targets []target
	err := json.Unmarshal(patched.Spec.Clusters, &targets)
	var own int
	for member, alias := range r.members {
		if i := slices.IndexFunc(targets, func(t target) bool { return t.Name == alias }); i >= 0 {
			targets[i].Name = member
			own++
		}
	}
	if len(r.members) > 0 && own < len(targets) {
		// Without its filter of evictions, the scheduler took members that the probe was not meant for.
		return nil, err
	}
	return byName(targets), err
}

// probeOf copies what the scheduler decides on.
func probeOf(b *binding, name, uid string, r renaming, known []string) (*unstructured.Unstructured, error) {
	var original struct {
		Spec   map[string]any
		Status struct {
			Affinity      string `json:"schedulerObservingAffinityName,omitempty"`
			LastScheduled string `json:"lastScheduledTime,omitempty"`
		}
	}
	if err := json.Unmarshal(b.entry.Value, &original); err != nil {
		return nil, err
	}
	spec, ref := original.Spec, b.Spec.Resource.Ref
	delete(spec, "schedulePriority")
	spec["resource"] = map[string]string{"apiVersion": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": name, "uid": uid}
	targets := slices.Clone(b.Spec.Clusters)
	for i := range targets {
		targets[i].Name = renamed(r.members, targets[i].Name)
	}
	spec["clusters"] = byName(targets)
	r.apply(spec["placement"])
	// The scheduler passes over a member that the binding is being evicted from, whatever its policy says.
	own := slices.Collect(maps.Values(r.members))
	barred := slices.DeleteFunc(slices.Clone(known), func(member string) bool { return slices.Contains(own, member) })
	for _, task := range b.Spec.GracefulEvictionTasks {
		barred = append(barred, renamed(r.members, task.FromCluster))
	}
	var tasks []map[string]string
	for _, member := range barred {
		tasks = append(tasks, map[string]string{"fromCluster": member})
	}
	spec["gracefulEvictionTasks"] = tasks
	// These values are plain data, which always encodes.
	encoded, _ := json.Marshal(spec)
	status, _ := json.Marshal(original.Status)
	probe := &unstructured.Unstructured{}
	return probe, probe.UnmarshalJSON(privateBinding(name, encoded, status).Value)
}

// apply renames the members and regions in a decoded placement.
func (r renaming) apply(value any) {
	rename := func(names any, aliases map[string]string) {
		list, _ := names.([]any)
		for i, name := range list {
			list[i] = renamed(aliases, fmt.Sprint(name))
		}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.apply(item)
		}
	case map[string]any:
		rename(value["clusterNames"], r.members)
		rename(value["exclude"], r.members)
		if value["key"] == "region" {
			rename(value["values"], r.regions)
		}
		for key, field := range value {
			if key != "labelSelector" {
				r.apply(field)
			}
		}
	}
}

// showMembers returns once the scheduler's cache has the events.
func (k *addon) showMembers(ctx context.Context, kind watch.EventType, aliases []*unstructured.Unstructured) error {
	want := k.evidence.aliasEvents.Load() + int64(len(aliases))
	if err := k.controlPlane.Gateway.Show(ctx, k.scheduler.Name, registrations, kind, aliases...); err != nil {
		return err
	}
	wait := control.YetTo(k.scheduler.Name, "see the members under other names")
	return k.controlPlane.Until(ctx, wait, func() bool { return k.evidence.aliasEvents.Load() >= want })
}

// showBindings has the scheduler go through the probes, if any, and then a canary.
func (k *addon) showBindings(ctx context.Context, probes ...*unstructured.Unstructured) error {
	name, canary := k.canaryName(), &unstructured.Unstructured{}
	if err := canary.UnmarshalJSON(canaryBinding(name).Value); err != nil {
		return err
	}
	shown := append(slices.Clip(probes), canary)
	if err := k.controlPlane.Gateway.Show(ctx, k.scheduler.Name, bindings, watch.Added, shown...); err != nil {
		return err
	}
	wait := control.YetTo(k.scheduler.Name, "show which ways a tie can go")
	err := k.controlPlane.Until(ctx, wait, func() bool { return k.evidence.mentioned(name) })
	return errors.Join(err, k.controlPlane.Gateway.Show(ctx, k.scheduler.Name, bindings, watch.Deleted, shown...))
}
