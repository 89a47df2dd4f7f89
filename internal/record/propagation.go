package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

func propagationOf(seen *result.Observation, id result.ObjectID) result.Propagation {
	if at := slices.IndexFunc(seen.Propagations, func(p result.Propagation) bool { return p.Object == id }); at >= 0 {
		return seen.Propagations[at]
	}
	return result.Propagation{Object: id}
}

func (r *recorder) propagations(onlyNews bool) []scenario.Expectation {
	var expect []scenario.Expectation
	for _, p := range r.first().Propagations {
		if p.Policy == nil && len(p.RequiredBy) == 0 && !workload.Is(p.Object) {
			continue
		}
		e := r.describeCopies(p.Object, after)
		if onlyNews && !r.sent(p.Object) && reflect.DeepEqual(e, r.describeCopies(p.Object, before)) {
			continue
		}
		if r.holds(p.Object, e) {
			expect = append(expect, e)
		} else {
			r.unrecorded = append(r.unrecorded, fmt.Sprintf("no expectation holds of where %s goes: %s", p.Object, complaint(r.judge(p.Object, e))))
		}
	}
	return expect
}

func before(v view) *result.Observation { return v.before }
func after(v view) *result.Observation  { return v.seen }

// describeCopies says what is true of the object's split in every outcome.
func (r *recorder) describeCopies(id result.ObjectID, when func(view) *result.Observation) *scenario.ExpectPropagation {
	e := &scenario.ExpectPropagation{Ref: r.ref(id)}
	if policy := propagationOf(when(r.views[0]), id).Policy; policy != nil {
		e.Policy = policy.Name
	}
	var splits [][]result.Copy
	for _, v := range r.views {
		splits = append(splits, propagationOf(when(v), id).Copies)
	}
	holders, others := []string{}, []string(nil)
	replicas, sizes := map[string]scenario.Count{}, make([]int, len(splits))
	chosen := false
	for _, member := range r.first().Clusters[1:] {
		counts, held := make([]int, len(splits)), 0
		for i, split := range splits {
			if at := slices.IndexFunc(split, func(c result.Copy) bool { return c.Cluster == member.Name }); at >= 0 {
				held++
				sizes[i]++
				if split[at].Replicas != nil {
					counts[i] = *split[at].Replicas
				}
			}
		}
		switch {
		case held == 0:
			others = append(others, member.Name)
		case held == len(splits):
			holders = append(holders, member.Name)
		default:
			chosen = true
		}
		if slices.Max(counts) > 0 {
			replicas[member.Name] = between(counts)
		}
	}
	if chosen {
		e.NotClusters, e.Spread = others, &scenario.Spread{By: "cluster", Domains: new(between(sizes))}
	} else {
		e.Clusters = holders
	}
	if len(replicas) > 0 {
		e.Replicas = replicas
	}
	return e
}

func (r *recorder) refreshPropagation(e scenario.ExpectPropagation, check result.Check) scenario.Expectation {
	p := propagationOf(r.first(), check.Focus.Object)
	now := r.describeCopies(p.Object, after)
	if failedOn(check, "policy") {
		if r.isMisspelt(e.Policy) {
			return nil
		}
		if qualified := strings.Contains(e.Policy, "/"); qualified && p.Policy != nil {
			now.Policy = strings.ToLower(p.Policy.Kind) + "/" + now.Policy
		}
		e.Policy = now.Policy
	}
	if failedOn(check, "message") {
		e.Message = quote(p.Message)
	}
	if failedOn(check, "replicas") {
		e.Replicas = now.Replicas
	}
	if failedOn(check, "clusters", "notClusters", "spread") || e.Replicas == nil && failedOn(check, "replicas") {
		e.Clusters = now.Clusters
	}
	if failedOn(check, "notClusters") || e.NotClusters == nil && e.Clusters == nil && failedOn(check, "clusters") {
		e.NotClusters = now.NotClusters
	}
	if failedOn(check, "spread") || e.Spread == nil && e.Clusters == nil && failedOn(check, "clusters") {
		e.Spread = now.Spread
	}
	if reflect.DeepEqual(e, scenario.ExpectPropagation{Base: e.Base, Ref: e.Ref}) {
		e.Clusters, e.Spread = now.Clusters, now.Spread
	}
	// With its kind, the policy would be a second reference.
	judged := e
	judged.Policy = lastName(e.Policy)
	if !r.holds(p.Object, &judged) {
		return nil
	}
	return &e
}

func (r *recorder) refreshCaptures(e scenario.ExpectCaptures, check result.Check) scenario.Expectation {
	claimed := func(id result.ObjectID) bool {
		policy := propagationOf(r.first(), id).Policy
		return policy != nil && *policy == check.Focus.Object
	}
	for _, ref := range e.Objects {
		if r.isMisspelt(ref.Name) {
			return nil
		}
	}
	e.Objects = []scenario.Ref{}
	for _, p := range r.first().Propagations {
		if claimed(p.Object) || slices.ContainsFunc(p.RequiredBy, claimed) {
			e.Objects = append(e.Objects, r.ref(p.Object))
		}
	}
	return &e
}
