package karmada

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
)

// federation describes the control plane as it is.
func (k *addon) federation() *clusters.Federation {
	f := &clusters.Federation{Members: map[string]clusters.Registration{}, GatesOff: k.gatesOff()}
	for _, c := range k.store.clusters() {
		f.Members[c.Name] = clusters.Registration{
			Labels: c.Labels, Provider: c.Spec.Provider, Region: c.Spec.Region, Zones: c.Spec.Zones, Taints: c.Spec.Taints, Ready: c.ready(),
		}
	}
	c := k.store.chain()
	// A Work can outlive its template and its binding.
	refs := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(c.templateOf)), maps.Keys(c.bindingOf)), maps.Keys(c.worksOf))
	slices.SortFunc(refs, func(a, b clusters.Ref) int {
		return cmp.Or(cmp.Compare(named(a), named(b)), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	for _, ref := range slices.Compact(refs) {
		described := clusters.Template{Ref: ref, Obstacles: obstacles(c.worksOf[ref], f.Members)}
		if b := c.bindingOf[ref]; b != nil {
			k.describeBinding(&described, c, b)
		}
		if t, exists := c.templateOf[ref]; exists && !t.skipped() {
			described.Policy = claimant(t)
			for _, p := range c.policies {
				if p.selects(t) && p.ref() != described.Policy {
					described.Matched = append(described.Matched, p.ref())
				}
			}
		}
		f.Templates = append(f.Templates, described)
	}
	return f
}

// obstacles quotes Karmada on each Work that is not going anywhere.
func obstacles(works map[string]*work, members map[string]clusters.Registration) []string {
	var found []string
	for _, member := range slices.Sorted(maps.Keys(works)) {
		w := works[member]
		if condition := cmp.Or(failed(w.Status.Conditions, "Dispatching"), failed(w.Status.Conditions, "Applied")); condition != nil {
			found = append(found, member+": "+strings.TrimSuffix(condition.Message, "."))
		} else if !members[member].Ready && (w.terminating() || !w.applied()) {
			found = append(found, member+": the cluster is not ready")
		}
	}
	return found
}

func (k *addon) describeBinding(t *clusters.Template, c *chain, b *binding) {
	t.Policy, t.Scheduled = claimant(b), b.wanted()
	if refusal := b.refusal(); refusal != nil {
		t.Message = refusal.Message
	}
	if failure := k.failures.ofBinding(b); failure != "" && c.unsentWorks(b) != nil {
		t.Obstacles = append(t.Obstacles, failure)
	}
	for _, s := range b.Spec.RequiredBy {
		if dependent := c.bindingAt[path.Join(s.Namespace, s.Name)]; dependent != nil {
			t.RequiredBy = append(t.RequiredBy, dependent.Spec.Resource.Ref)
		}
	}
}
