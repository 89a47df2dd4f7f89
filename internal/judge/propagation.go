package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// onControlPlane resolves the subject of an expectation about Karmada.
func (j *judgement) onControlPlane(field string, ref scenario.Ref) (result.ObjectID, error) {
	j.cluster = ""
	_, id, err := j.subject(field, ref)
	if len(j.members()) == 0 {
		return id, j.badInput(field, "%s needs a topology with members", field)
	}
	return id, err
}

func (j *judgement) propagation(e *scenario.ExpectPropagation) error {
	id, err := j.onControlPlane("propagation", e.Ref)
	if err != nil {
		return err
	}
	if err := cmp.Or(j.areMembers("clusters", e.Clusters), j.areMembers("notClusters", e.NotClusters),
		j.areMembers("replicas", sortedKeys(e.Replicas))); err != nil {
		return err
	}
	p, ok := j.propagationOf(id)
	if !ok {
		return nil
	}
	if e.Clusters != nil {
		want := setOf(e.Clusters)
		j.onCopies(p, "clusters", list(e.Clusters), func(copies []result.Copy) bool {
			return setChange(want, holders(copies)) == ""
		})
	}
	if len(e.NotClusters) > 0 {
		barred := setOf(e.NotClusters)
		j.onCopies(p, "notClusters", "no copy in "+list(e.NotClusters), func(copies []result.Copy) bool {
			return !slices.ContainsFunc(copies, func(c result.Copy) bool { return barred[c.Cluster] })
		})
	}
	if e.Replicas != nil {
		j.onCopies(p, "replicas", countsText(e.Replicas), func(copies []result.Copy) bool { return replicasHold(e.Replicas, copies) })
	}
	if e.Spread != nil {
		j.copySpread(p, e.Spread)
	}
	if e.Policy != "" {
		if err := j.claimedBy(p, e.Policy); err != nil {
			return err
		}
	}
	if e.Message != nil && (p.Message == "" || !e.Message.MatchString(p.Message)) {
		j.fail("message", matching(e.Message), cmp.Or(p.Message, "no message"), claimText(p))
	}
	if e.Clusters == nil && len(e.NotClusters) == 0 && e.Replicas == nil && e.Spread == nil &&
		e.Policy == "" && e.Message == nil && len(p.Copies) == 0 {
		j.fail("propagation", "a copy in some member", "none", karmadaReason(p))
	}
	return nil
}

func (j *judgement) areMembers(field string, names []string) error {
	for _, name := range names {
		if name == "" || j.Observation.Cluster(name) == nil {
			return j.noMember(field, name)
		}
	}
	return nil
}

// propagationOf finds what became of an object, and fails the check if it never existed.
func (j *judgement) propagationOf(id result.ObjectID) (result.Propagation, bool) {
	var names []string
	for _, p := range j.Observation.Propagations {
		if p.Object == id {
			return p, true
		}
		names = append(names, p.Object.String())
	}
	if !j.existed("", id) {
		j.fail("propagation", id.String()+" on the control plane", "it never existed", suggest(id.String(), names))
		return result.Propagation{}, false
	}
	// A workload can outlive its original.
	gone := result.Propagation{Object: id}
	for _, member := range j.members() {
		for _, workload := range member.Workloads {
			if workload.ID == id {
				gone.Copies = append(gone.Copies, result.Copy{Cluster: member.Name, Replicas: &workload.Desired})
			}
		}
	}
	return gone, true
}

// onCopies judges a claim on what the members hold.
func (j *judgement) onCopies(p result.Propagation, field, expected string, holds func([]result.Copy) bool) {
	if !holds(p.Copies) {
		j.fail(field, expected, copiesText(p.Copies), karmadaReason(p))
	}
}

func holders(copies []result.Copy) map[string]bool {
	names := map[string]bool{}
	for _, c := range copies {
		names[c.Cluster] = true
	}
	return names
}

func replicasHold(want map[string]scenario.Count, copies []result.Copy) bool {
	got := map[string]int{}
	for _, c := range copies {
		if _, named := want[c.Cluster]; c.Replicas == nil || !named && *c.Replicas > 0 {
			return false
		}
		got[c.Cluster] = *c.Replicas
	}
	for name, count := range want {
		if !within(count, got[name]) {
			return false
		}
	}
	return true
}

func (j *judgement) copySpread(p result.Propagation, spread *scenario.Spread) {
	domains := map[string][]string{}
	for _, member := range j.members() {
		domains[member.Name] = memberDomains(member, spread.By)
	}
	divide := func(copies []result.Copy) *division {
		d := newDivision(spreadClaim(spread), noLabel(spread.By))
		for _, member := range sortedKeys(domains) {
			for _, domain := range domains[member] {
				d.cell(domain)
			}
		}
		for _, c := range copies {
			if len(domains[c.Cluster]) == 0 {
				d.counts[outside][own]++
			}
			for _, domain := range domains[c.Cluster] {
				d.counts[d.cell(domain)][own]++
			}
		}
		return d
	}
	if d := divide(p.Copies); len(p.Copies) > 0 && !d.holds() {
		j.fail("spread", spreadText(spread), d.spreadSummary(), sentences("copies: "+copiesText(p.Copies), karmadaReason(p)))
		return
	}
	j.onCopies(p, "spread", spreadText(spread), func(copies []result.Copy) bool {
		return len(copies) > 0 && divide(copies).holds()
	})
}

func memberDomains(cluster *result.Cluster, by string) []string {
	member := cmp.Or(cluster.Member, &result.Member{})
	var value string
	switch by {
	case "cluster":
		value = cluster.Name
	case "region":
		value = member.Region
	case "provider":
		value = member.Provider
	case "zone":
		return member.Zones
	default:
		value = member.Labels[by]
	}
	if value == "" {
		return nil
	}
	return []string{value}
}

func (j *judgement) claimedBy(p result.Propagation, policy string) error {
	holds := p.Policy != nil && p.Policy.Name == policy
	if ref := policyRef(policy); ref.Kind != "" {
		id, err := j.resolve("policy", "", ref)
		if err != nil {
			return err
		}
		// A policy can only claim objects of its own namespace, so that need not be written.
		holds = p.Policy != nil && p.Policy.Kind == id.Kind && p.Policy.Name == id.Name && (ref.Namespace == "" || p.Policy.Namespace == ref.Namespace)
	}
	if !holds {
		actual := "none"
		if p.Policy != nil {
			actual = p.Policy.String()
		}
		j.fail("policy", policy, actual, sentences(j.unknownPolicy(policy), claimText(p)))
	}
	return nil
}

func copiesText(copies []result.Copy) string {
	var parts []string
	for _, c := range copies {
		if c.Replicas == nil {
			parts = append(parts, c.Cluster)
		} else {
			parts = append(parts, fmt.Sprintf("%s: %d", c.Cluster, *c.Replicas))
		}
	}
	return list(parts)
}

func idTexts(ids []result.ObjectID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}

func claimText(p result.Propagation) string {
	var claim string
	if p.Policy != nil {
		claim = "claimed by " + p.Policy.String()
	} else if len(p.RequiredBy) == 0 {
		claim = "no policy claimed it"
	}
	return sentences(claim, labelled("a dependency of", idTexts(p.RequiredBy)), labelled("also matched by", idTexts(p.AlsoMatched)),
		strings.Join(p.GatesOff, "; "))
}

func karmadaReason(p result.Propagation) string {
	return sentences(p.Message, claimText(p),
		labelled("scheduled but not delivered to", difference(holders(p.Scheduled), holders(p.Copies))))
}
