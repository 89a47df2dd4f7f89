package explain

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/workload"
)

type policies map[string]*result.PolicyTotal

func (p policies) of(name string) *result.PolicyTotal {
	if p[name] == nil {
		p[name] = &result.PolicyTotal{Policy: name}
	}
	return p[name]
}

func add(list *[]result.ObjectID, id result.ObjectID) {
	if !slices.Contains(*list, id) {
		*list = append(*list, id)
	}
}

// policyTotals has each policy that acted on anything, those that objected most first.
func policyTotals(o *result.Observation) []result.PolicyTotal {
	all := policies{}
	for _, request := range o.Requests {
		for _, denial := range request.Denials {
			add(&all.of(denial.Policy).Denied, request.Object)
		}
		for _, rule := range request.MutatedBy {
			add(&all.of(rule.Policy).Mutated, request.Object)
		}
	}
	for _, p := range o.Propagations {
		if p.Policy != nil {
			add(&all.of(p.Policy.String()).Claimed, p.Object)
		}
	}
	for i := range o.Clusters {
		all.addCluster(&o.Clusters[i])
	}
	var totals []result.PolicyTotal
	for _, p := range all {
		// An object passes a policy only if it passes every rule.
		p.Passed = slices.DeleteFunc(p.Passed, func(id result.ObjectID) bool {
			return slices.Contains(p.Denied, id) || slices.Contains(p.Violated, id) || slices.Contains(p.Mutated, id)
		})
		totals = append(totals, *p)
	}
	slices.SortFunc(totals, func(a, b result.PolicyTotal) int {
		return cmp.Or(len(b.Denied)-len(a.Denied), len(b.Violated)-len(a.Violated), cmp.Compare(a.Policy, b.Policy))
	})
	return totals
}

func (p policies) addCluster(cluster *result.Cluster) {
	for _, w := range workload.All(cluster) {
		for _, denial := range admission.Denials(w.Refused) {
			add(&p.of(denial.Policy).Denied, w.ID)
		}
	}
	for _, refusal := range cluster.Refusals {
		for _, denial := range refusal.Denials {
			add(&p.of(denial.Policy).Denied, workload.Top(refusal.Object, refusal.Owners))
		}
	}
	for _, mutated := range cluster.Mutated {
		for _, rule := range mutated.By {
			add(&p.of(rule.Policy).Mutated, mutated.Object)
		}
	}
	for _, entry := range workload.Violations(cluster) {
		add(&p.of(entry.Policy).Violated, entry.Object)
	}
	for _, entry := range workload.Reports(cluster) {
		if entry.Result == "pass" {
			add(&p.of(entry.Policy).Passed, entry.Object)
		}
	}
}
