package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// propagation explains which policy took an object to which members.
func propagation(o *result.Observation, p result.Propagation) block {
	b := block{Title: "Propagation of " + p.Object.String()}
	switch {
	case p.Policy != nil:
		b.fact("claimed by", p.Policy.String(), plain)
	case len(p.RequiredBy) == 0:
		b.fact("claimed by", "no policy", warn)
	}
	b.fact("also matched", refs(p.AlsoMatched), plain)
	b.fact("dependency of", refs(p.RequiredBy), plain)
	b.fact("Karmada says", p.Message, warn)
	b.fact("gate off", strings.Join(p.GatesOff, "\n"), warn)

	t := &table{Head: []string{"Member", "Where", "Labels", "Taints", "Scheduled", "Holds", "Pods"}}
	for _, cluster := range pointers(o.Clusters) {
		if cluster.Name == "" {
			continue
		}
		member := cmp.Or(cluster.Member, &result.Member{Ready: true})
		name := cell{Text: cluster.Name}
		if !member.Ready {
			name = cell{cluster.Name + " (not ready)", warn}
		}
		scheduled, holds := share(p.Scheduled, cluster.Name), share(p.Copies, cluster.Name)
		pods := ownedBy(podsOf(cluster), p.Object)
		t.add(name, cell{Text: location(member)}, cell{Text: pairs(member.Labels)}, cell{Text: strings.Join(member.Taints, ", ")},
			cell{Text: scheduled}, cell{holds, warnIf(holds != scheduled)},
			cell{podStates(pods), warnIf(slices.ContainsFunc(pods, (*result.Pod).Stuck))})
	}
	b.Table = t.compact()
	return b
}

func warnIf(condition bool) tone {
	if condition {
		return warn
	}
	return plain
}

func location(m *result.Member) string {
	return join("/", m.Provider, m.Region, strings.Join(m.Zones, ","))
}

// share says how much of an object one member has.
func share(copies []result.Copy, member string) string {
	i := slices.IndexFunc(copies, func(c result.Copy) bool { return c.Cluster == member })
	switch {
	case i < 0:
		return "-"
	case copies[i].Replicas == nil:
		return "a copy"
	}
	return count(*copies[i].Replicas, "replica")
}

func destinations(copies []result.Copy) string {
	return cmp.Or(strings.Join(each(copies, func(c result.Copy) string {
		if c.Replicas == nil {
			return c.Cluster
		}
		return c.Cluster + " (" + strconv.Itoa(*c.Replicas) + ")"
	}), ", "), "nowhere")
}

// claim is an object that a policy moved, by claiming it or a workload that needs it.
type claim struct {
	policy result.ObjectID
	result.Propagation
}

func claimsOf(o *result.Observation) []claim {
	if o == nil {
		return nil
	}
	claims := map[result.ObjectID]*result.ObjectID{}
	for _, p := range o.Propagations {
		claims[p.Object] = p.Policy
	}
	var all []claim
	for _, p := range o.Propagations {
		var policies []result.ObjectID
		for _, id := range append([]result.ObjectID{p.Object}, p.RequiredBy...) {
			if policy := claims[id]; policy != nil {
				policies = append(policies, *policy)
			}
		}
		for _, policy := range distinct(policies) {
			all = append(all, claim{policy, p})
		}
	}
	return all
}

func (c claim) name() cell {
	if isSecret(c.Object) {
		return cell{c.Object.String() + " (SECRET)", warn}
	}
	return cell{Text: c.Object.String()}
}

func (c claim) how() string {
	if c.Policy != nil && *c.Policy == c.policy {
		return "selected"
	}
	return "dependency of " + refs(c.RequiredBy)
}

// blastRadius lists what each policy claimed and where it went. A row appears for the step that
// first made it true, so a Secret that travelled and was later withdrawn is still shown.
func blastRadius(s *result.Scenario) []block {
	type sighting struct {
		claim
		step int
	}
	var seen []sighting
	last := map[[2]result.ObjectID]string{}
	for i, step := range s.Steps {
		for _, c := range claimsOf(step.Observation) {
			key, now := [2]result.ObjectID{c.policy, c.Object}, c.how()+destinations(c.Copies)
			if last[key] != now {
				last[key] = now
				seen = append(seen, sighting{c, i + 1})
			}
		}
	}
	var blocks []block
	for _, g := range groupBy(seen, func(s sighting) result.ObjectID { return s.policy }) {
		t := &table{Head: []string{"Step", "Object", "How", "Went to"}}
		for _, c := range g.items {
			t.add(cell{Text: strconv.Itoa(c.step)}, c.name(), cell{Text: c.how()}, cell{Text: destinations(c.Copies)})
		}
		objects := distinct(each(g.items, func(s sighting) result.ObjectID { return s.Object }))
		blocks = append(blocks, t.titled(fmt.Sprintf("Blast radius of %s: %s", g.key, count(len(objects), "object")), plain)...)
	}
	return blocks
}
