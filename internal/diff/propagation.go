package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
)

// absent stands for the replicas of a member that holds no copy.
const absent = -1

// split has the replicas in each member that holds a copy, and 0 for an object that has none.
type split map[string]int

func splitOf(copies []result.Copy) split {
	s := split{}
	for _, held := range copies {
		s[held.Cluster] = ptr.Deref(held.Replicas, 0)
	}
	return s
}

func (s split) in(member string) int {
	if replicas, held := s[member]; held {
		return replicas
	}
	return absent
}

func (s split) total() (replicas int) {
	for _, n := range s {
		replicas += n
	}
	return replicas
}

// moved counts the replicas that one split has in other members than another.
func (s split) moved(other split) (replicas int) {
	for member, n := range s {
		replicas += max(0, n-other[member])
	}
	return replicas
}

// reach describes every split that Karmada's tie-breaks allow, so it is the same whichever they
// picked: the members, and the members with their replicas.
func reach(p *result.Propagation) (members, replicas string) {
	splits := []split{splitOf(p.Copies)}
	names := slices.Collect(maps.Keys(splits[0]))
	for _, alternative := range p.Alternatives {
		splits = append(splits, splitOf(alternative))
		names = slices.AppendSeq(names, maps.Keys(splits[len(splits)-1]))
	}
	var shares []string
	names = sorted(names)
	for _, name := range names {
		least, most := splits[0].in(name), absent
		for _, s := range splits {
			least, most = min(least, s.in(name)), max(most, s.in(name))
		}
		switch {
		case most == 0 && least == absent:
			name += " (on a tie)"
		case least < most:
			name += fmt.Sprintf("=%d..%d", max(least, 0), most)
		case most > 0:
			name += fmt.Sprint("=", most)
		}
		shares = append(shares, name)
	}
	return strings.Join(names, ", "), cmp.Or(strings.Join(shares, ", "), "no member")
}

func (c *comparison) comparePropagations(seen pair[*result.Observation]) {
	var all pair[map[result.ObjectID]*result.Propagation]
	for side, observation := range seen {
		all[side] = map[result.ObjectID]*result.Propagation{}
		for i, p := range observation.Propagations {
			all[side][c.names[side].of(p.Object)] = &observation.Propagations[i]
		}
	}
	of := func(id result.ObjectID) pair[*result.Propagation] {
		return both(all, func(m map[result.ObjectID]*result.Propagation) *result.Propagation {
			return cmp.Or(m[id], &result.Propagation{})
		})
	}
	var dependencies, unlike []result.ObjectID
	displaced := 0
	for _, id := range idsOf(all) {
		p := of(id)
		splits := both(p, func(p *result.Propagation) split { return splitOf(p.Copies) })
		tied := !differ(reaches(p)) || allows(p[from], splits[to]) && allows(p[to], splits[from])
		switch {
		case c.diverted[id] && (all[from][id] == nil || all[to][id] == nil):
			continue
		case len(p[from].RequiredBy)+len(p[to].RequiredBy) > 0:
			dependencies = append(dependencies, id)
		case !tied:
			unlike = append(unlike, id)
		case !maps.Equal(splits[from], splits[to]):
			c.adrift[id] = true
			displaced += splits[from].moved(splits[to])
		}
		if claims := both(p, claimOf); differ(claims) && all[from][id] != nil && all[to][id] != nil {
			c.report(topic{subject{id: id}, result.AspectPolicy}, result.Behavior, claims, "")
		}
	}
	for _, id := range unlike {
		c.compareSplits(id, of(id), displaced)
	}
	for _, id := range dependencies {
		p := of(id)
		leaders := both(p, func(p *result.Propagation) []result.ObjectID {
			return slices.SortedFunc(slices.Values(p.RequiredBy), compareIDs)
		})
		strayed := slices.ContainsFunc(slices.Concat(leaders[from], leaders[to]), func(leader result.ObjectID) bool { return c.adrift[leader] || c.diverted[leader] })
		if strayed && equal(leaders) {
			c.adrift[id] = true
		} else if differ(reaches(p)) {
			c.compareSplits(id, p, 0)
		}
	}
}

// allows reports whether a tie-break was made, and could have given the split.
func allows(p *result.Propagation, other split) bool {
	return len(p.Alternatives) > 0 && slices.ContainsFunc(append([][]result.Copy{p.Copies}, p.Alternatives...),
		func(copies []result.Copy) bool { return maps.Equal(splitOf(copies), other) })
}

func reaches(p pair[*result.Propagation]) pair[string] {
	return both(p, func(p *result.Propagation) string {
		_, replicas := reach(p)
		return replicas
	})
}

func claimOf(p *result.Propagation) string {
	if p.Policy == nil {
		return "no policy"
	}
	return p.Policy.String()
}

// compareSplits takes an object that can reach different members. displaced counts the replicas of
// other objects that tie-breaks have moved, and with them the room that members have left.
func (c *comparison) compareSplits(id result.ObjectID, p pair[*result.Propagation], displaced int) {
	splits := both(p, func(p *result.Propagation) split { return splitOf(p.Copies) })
	members := both(p, func(p *result.Propagation) string {
		names, _ := reach(p)
		return names
	})
	about := topic{subject{id: id}, result.AspectReplicas}
	if differ(members) {
		about.aspect = result.AspectPropagation
	}
	sameSize := splits[from].total() == splits[to].total() && (splits[from].total() > 0 || len(splits[from]) == len(splits[to]))
	crowded := !differ(members) && displaced > 0 && splits[from].moved(splits[to]) <= displaced
	if sameSize && !c.changed[id] && !differ(both(p, claimOf)) && (c.adrift[id] || crowded) {
		if !maps.Equal(splits[from], splits[to]) {
			c.adrift[id] = true
			c.noteTie(about, reaches(p))
		}
		return
	}
	c.changed[id], c.diverted[id] = true, true
	lost := len(splits[to]) == 0 || splits[to].total() < splits[from].total()
	c.report(about, breakingIf(lost), reaches(p), reason(pair[string]{p[from].Message, p[to].Message}))
}
