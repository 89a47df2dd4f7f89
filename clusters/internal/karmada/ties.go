package karmada

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters"
)

// With these gates, what the scheduler makes of one binding depends on those that it took before.
const (
	affinityGate   = "WorkloadAffinity"
	overcommitGate = "SchedulingOvercommitProtection"
	quotaGate      = "FederatedQuotaEnforcement"
)

func (p *placement) divided() bool { return p.ReplicaScheduling.ReplicaSchedulingType == "Divided" }

func (p *placement) aggregated() bool {
	return p.divided() && p.ReplicaScheduling.ReplicaDivisionPreference == "Aggregated"
}

// ranks reports whether the scheduler puts the members that fit in order. Static weights need none.
func (p *placement) ranks() bool {
	return len(p.SpreadConstraints) > 0 || p.aggregated() || p.divided() && p.ReplicaScheduling.WeightPreference.DynamicWeight != ""
}

func (p *placement) byRegion() bool {
	return slices.ContainsFunc(p.SpreadConstraints, func(c spreadConstraint) bool { return c.SpreadByField == "region" })
}

// divides is false for an object that has no replicas, whatever its policy says.
func (b *binding) divides() bool { return b.Spec.Placement.divided() && b.Spec.Replicas > 0 }

// mayTie is false for an object that goes whole to every member that fits.
func (b *binding) mayTie() bool {
	return b.Spec.Placement != nil && (b.divides() || len(b.Spec.Placement.SpreadConstraints) > 0)
}

// canProbe is false if the scheduler would take a binding and its probes for rivals.
func (k *addon) canProbe(b *binding) bool {
	return !k.gates[overcommitGate] && (!k.gates[affinityGate] || b.Spec.Placement.WorkloadAffinity == nil)
}

// option is one split that the scheduler can make of a binding.
type option struct {
	targets []target
	// uids are those of the probes that were given it.
	uids []string
}

func (o option) split() clusters.Split { return splitOf(o.targets) }

// breakTies decides for all held bindings before it lets any go: a real scheduler gets through its
// queue long before the members' summaries change. It reports whether any was held.
func (k *addon) breakTies(ctx context.Context) (bool, error) {
	held := k.held()
	chosen := make([][]target, len(held))
	for i, b := range held {
		if !b.mayTie() || !k.canProbe(b) {
			continue
		}
		options, partial, err := k.optionsOf(ctx, b)
		if err != nil {
			return false, err
		}
		if len(options) > 0 {
			chosen[i] = k.chooseSplit(b, options, partial)
		}
	}
	for i, b := range held {
		if err := k.release(ctx, b, chosen[i]); err != nil {
			return false, err
		}
	}
	return len(held) > 0, nil
}

// optionsOf returns the distinct splits, the first as the members' own names give it.
func (k *addon) optionsOf(ctx context.Context, b *binding) (options []option, partial bool, err error) {
	uids := probeUIDs
	k.steering.update(func() {
		if left := k.steering.uids[b.Spec.Resource.UID]; left != nil {
			uids = left
		}
	})
	answers, err := k.probe(ctx, b, uids, nil)
	if err != nil {
		return nil, false, err
	}
	placed := func(a answer) bool { return len(a.targets) > 0 }
	if !slices.ContainsFunc(answers, placed) {
		return nil, false, nil
	}
	orders, partial := ordersFor(b, answers, k.store.clusters())
	if len(orders) > 0 && k.topology.Karmada.SchedulerEstimator {
		// An estimator answers only for its member's own name, and the scheduler would look for one for each alias.
		orders, partial = nil, true
	}
	if len(orders) > 0 {
		more, err := k.probe(ctx, b, uids, orders)
		if err != nil {
			return nil, false, err
		}
		answers = append(answers, more...)
	}
	for _, a := range answers {
		i := slices.IndexFunc(options, func(o option) bool { return maps.Equal(o.split(), splitOf(a.targets)) })
		switch {
		case !placed(a):
			// Only a split can be put in the place of the scheduler's own, not a refusal.
			partial = true
		case i < 0:
			options = append(options, option{targets: a.targets, uids: []string{a.uid}})
		default:
			options[i].uids = sets.List(sets.New(options[i].uids...).Insert(a.uid))
		}
	}
	return options, partial, nil
}

func (k *addon) chooseSplit(b *binding, options []option, partial bool) []target {
	choice := clusters.Choice{Partial: partial, Describe: func(i int) string { return describeSplit(b, options, i) }}
	for _, o := range options {
		name := fmt.Sprint(b.key(), " goes to ", o.split())
		choice.Options = append(choice.Options, clusters.Option{Name: name, Add: []clusters.Fact{{What: fmt.Sprint(name, o.uids)}}})
	}
	chosen, s := options[k.steering.choose(choice)], &k.steering
	s.update(func() {
		// A template keeps its UID, so its later spare replicas go the way of this one.
		s.uids[b.Spec.Resource.UID] = chosen.uids
		s.splits[b.key()] = slices.Compact(append(s.splits[b.key()], fmt.Sprint(chosen.split())))
	})
	return chosen.targets
}

// admitChance tells the chooser of the decisions since the last rest that it could not steer.
func (k *addon) admitChance() {
	var decided sets.Set[types.UID]
	k.steering.update(func() { decided, k.steering.decided = k.steering.decided, sets.New[types.UID]() })
	raced := len(decided) > 1 && (k.gates[affinityGate] || k.gates[overcommitGate] || k.gates[quotaGate])
	unprobed := func(b *binding) bool { return decided.Has(b.UID) && b.mayTie() && !k.canProbe(b) }
	if raced || slices.ContainsFunc(k.store.bindings(), unprobed) {
		k.steering.choose(clusters.Choice{Options: []clusters.Option{{Name: "by chance"}}, Partial: true})
	}
}

// describeSplit names the members that could have had less than in this option, and those that could have had more.
func describeSplit(b *binding, options []option, chosen int) string {
	winners, losers := sets.New[string](), sets.New[string]()
	own := options[chosen].split()
	var moved int
	for _, other := range options {
		won, replicas := lead(own, other.split())
		lost, _ := lead(other.split(), own)
		winners, losers, moved = winners.Insert(won...), losers.Insert(lost...), max(moved, replicas)
	}
	losers = losers.Difference(winners)
	subject := strings.TrimPrefix(named(b.Spec.Resource.Ref), "default/")
	if len(winners) == 0 || len(losers) == 0 {
		return fmt.Sprintf("a tie sent %s to %s", subject, and(slices.Sorted(maps.Keys(own))))
	}
	switch {
	case !b.divides() || moved > len(winners) || b.Spec.Placement.aggregated() && moved == b.Spec.Replicas:
	case len(winners) == 1:
		subject = "the spare replica of " + subject
	default:
		subject = "the spare replicas of " + subject
	}
	return fmt.Sprintf("%s went to %s, which tied with %s", subject, and(sets.List(winners)), and(sets.List(losers)))
}

// lead lists the members that have more in one split than in another, and sums by how much.
func lead(split, other clusters.Split) (members []string, replicas int) {
	for member, count := range split {
		if less, has := other[member]; !has || less < count {
			members, replicas = append(members, member), replicas+count-less
		}
	}
	return members, replicas
}

func and(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func byName(targets []target) []target {
	return slices.SortedFunc(slices.Values(targets), func(a, b target) int { return cmp.Compare(a.Name, b.Name) })
}
