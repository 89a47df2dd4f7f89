package record

import (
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
	for _, p := range r.seen.Propagations {
		if p.Policy == nil && len(p.RequiredBy) == 0 && !workload.Is(p.Object) {
			continue
		}
		e := r.describeCopies(p)
		if onlyNews && !r.sent(p.Object) && reflect.DeepEqual(e, r.describeCopies(propagationOf(r.before, p.Object))) {
			continue
		}
		if !reflect.DeepEqual(e, &scenario.ExpectPropagation{Ref: e.Ref}) && r.holds(p.Object, e) {
			expect = append(expect, e)
		}
	}
	return expect
}

// describeCopies says what is true of every split that Karmada could have chosen.
func (r *recorder) describeCopies(p result.Propagation) *scenario.ExpectPropagation {
	e := &scenario.ExpectPropagation{Ref: r.ref(p.Object)}
	if p.Policy != nil {
		e.Policy = p.Policy.Name
	}
	splits := append([][]result.Copy{p.Copies}, p.Alternatives...)
	holders, others := []string{}, []string(nil)
	replicas, sizes := map[string]scenario.Count{}, make([]int, len(splits))
	chosen := false
	for _, member := range r.seen.Clusters[1:] {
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
	switch {
	case r.followsTie(p):
		return e
	case chosen:
		e.NotClusters, e.Spread = others, &scenario.Spread{By: "cluster", Domains: new(between(sizes))}
	default:
		e.Clusters = holders
	}
	if len(replicas) > 0 {
		e.Replicas = replicas
	}
	return e
}

// followsTie reports whether a dependency went where a tie-break sent its workload.
func (r *recorder) followsTie(p result.Propagation) bool {
	return slices.ContainsFunc(p.RequiredBy, func(id result.ObjectID) bool {
		leader := propagationOf(r.seen, id)
		return slices.ContainsFunc(leader.Alternatives, func(split []result.Copy) bool {
			return !slices.Equal(membersOf(split), membersOf(leader.Copies))
		})
	})
}

func membersOf(copies []result.Copy) []string {
	names := make([]string, len(copies))
	for i, c := range copies {
		names[i] = c.Cluster
	}
	slices.Sort(names)
	return names
}

func between(counts []int) scenario.Count {
	return scenario.Count{Min: new(slices.Min(counts)), Max: new(slices.Max(counts))}
}

func (r *recorder) refreshPropagation(e scenario.ExpectPropagation, check result.Check) scenario.Expectation {
	p := propagationOf(r.seen, check.Focus.Object)
	now := r.describeCopies(p)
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
		policy := propagationOf(r.seen, id).Policy
		return policy != nil && *policy == check.Focus.Object
	}
	for _, ref := range e.Objects {
		if r.isMisspelt(ref.Name) {
			return nil
		}
	}
	e.Objects = []scenario.Ref{}
	for _, p := range r.seen.Propagations {
		if claimed(p.Object) || slices.ContainsFunc(p.RequiredBy, claimed) {
			e.Objects = append(e.Objects, r.ref(p.Object))
		}
	}
	return &e
}
