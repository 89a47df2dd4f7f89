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

// reach is where Karmada can send one object.
type reach struct {
	outcomes int
	shares   map[string]*share
	// members and replicas are the totals of an outcome.
	members, replicas span
	splits, policies  []string
	requiredBy        []result.ObjectID
	message           string
}

// share is one member's replicas, and the number of outcomes in which it holds a copy.
type share struct {
	held     int
	replicas span
}

func (r *reach) addSplit(copies []result.Copy) {
	r.outcomes++
	total, split := 0, map[string]int{}
	for _, held := range copies {
		s, replicas := entry(r.shares, held.Cluster), ptr.Deref(held.Replicas, 0)
		s.held, total = s.held+1, total+replicas
		s.replicas.add(replicas)
		split[held.Cluster] = replicas
	}
	r.splits = union(r.splits, fmt.Sprint(split))
	r.members.add(len(copies))
	r.replicas.add(total)
}

func (r *reach) add(p result.Propagation) {
	if r.shares == nil {
		r.shares = map[string]*share{}
	}
	r.addSplit(p.Copies)
	policy := "no policy"
	if p.Policy != nil {
		policy = p.Policy.String()
	}
	r.policies, r.message = union(r.policies, policy), cmp.Or(r.message, p.Message)
	r.requiredBy = slices.SortedFunc(slices.Values(p.RequiredBy), compareIDs)
}

func (r *reach) names() []string { return slices.Sorted(maps.Keys(r.shares)) }

// String reads "east=1..2, west=1..2".
func (r *reach) String() string {
	var texts []string
	for _, name := range r.names() {
		s := *r.shares[name]
		if s.held < r.outcomes {
			s.replicas.add(0)
		}
		switch {
		case s.replicas.most > 0:
			name += fmt.Sprint("=", s.replicas)
		case s.held < r.outcomes:
			name += " (on a tie)"
		}
		texts = append(texts, name)
	}
	return cmp.Or(strings.Join(texts, ", "), "no member")
}

func (c *comparison) comparePropagations(steps pair[*possibleStep]) {
	all := both(steps, func(s *possibleStep) map[result.ObjectID]*reach { return s.reaches })
	// A dependency follows its workloads, so their changes must be known first.
	for _, dependencies := range []bool{false, true} {
		for _, id := range keysOf(all, compareIDs) {
			r := both(all, func(m map[result.ObjectID]*reach) *reach { return cmp.Or(m[id], &reach{}) })
			if dependencies == (len(r[from].requiredBy)+len(r[to].requiredBy) > 0) {
				c.compareReaches(id, r)
			}
		}
	}
}

func (c *comparison) compareReaches(id result.ObjectID, r pair[*reach]) {
	oneSided := r[from].outcomes == 0 || r[to].outcomes == 0
	if oneSided && c.diverted[id] {
		return
	}
	policies := both(r, func(r *reach) string { return strings.Join(r.policies, " or ") })
	if differ(policies) && !oneSided {
		seen := pair[[]string]{r[from].policies, r[to].policies}
		c.report(difference{topic{subject{id: id}, result.AspectPolicy}, result.Behavior, policies, "", seen})
	}
	leaders := both(r, func(r *reach) []result.ObjectID { return r.requiredBy })
	strays := func(leader result.ObjectID) bool { return c.diverted[leader] }
	if equal(leaders) && slices.ContainsFunc(leaders[to], strays) {
		c.diverted[id] = true
		return
	}
	texts := both(r, (*reach).String)
	if !differ(texts) && (r[from].members != r[to].members || r[from].replicas != r[to].replicas) && !oneSided {
		texts = both(r, func(r *reach) string { return fmt.Sprintf("%s replicas in %s of %s", r.replicas, r.members, r) })
	}
	if !differ(texts) {
		return
	}
	about := topic{subject{id: id}, result.AspectReplicas}
	if !equal(both(r, (*reach).names)) {
		about.aspect = result.AspectPropagation
	}
	c.diverted[id] = true
	lost := r[to].members.least == 0 || r[to].replicas.least < r[from].replicas.least
	why := reason(pair[string]{r[from].message, r[to].message})
	c.report(difference{about, breakingIf(lost), texts, why, pair[[]string]{r[from].splits, r[to].splits}})
}
