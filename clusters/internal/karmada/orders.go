package karmada

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Of members or regions that it ranks equally, the scheduler takes the first by name. This file lists
// the orders of names that are worth showing it. What comes of each is up to the scheduler.

// mostOrders is how many are tried for one decision.
const mostOrders = 120

// order has the place of each member's name, and of each region's.
type order struct{ members, regions map[string]int }

// peers are names, in order, that may trade places.
type peers struct {
	ofRegions bool
	names     []string
	// roles has one for each name. Nothing changes if two with the same role trade places.
	roles []string
}

// ordersFor takes the answers for the members' own names. Partial is set if there are further orders.
func ordersFor(b *binding, answers []answer, all []*registration) (orders []order, partial bool) {
	p := b.Spec.Placement
	if !p.ranks() {
		return nil, false
	}
	if len(answers[0].scores) == 0 {
		// This version's scheduler does not log them.
		return nil, true
	}
	regionOf := map[string]string{}
	for _, c := range all {
		regionOf[c.Name] = c.Spec.Region
	}
	own := order{members: places(sets.KeySet(regionOf))}
	groups := peersOf(b, answers, regionOf)
	if p.byRegion() {
		own.regions = places(sets.New(slices.Collect(maps.Values(regionOf))...))
		fit, taken := regionsOf(answers[0].scores, regionOf), regionsOf(splitOf(answers[0].targets), regionOf)
		if len(taken) < len(fit) {
			groups = append(groups, peers{ofRegions: true, names: fit, roles: fit})
		}
	}
	orders = []order{own}
	for _, group := range groups {
		var more []order
		for _, arrangement := range group.arrangements() {
			for _, o := range orders {
				more = append(more, o.with(group, arrangement))
			}
		}
		if len(more) > mostOrders {
			return sample(own, groups), true
		}
		orders = more
	}
	if len(orders) == 1 {
		return nil, false
	}
	return orders, false
}

func places(names sets.Set[string]) map[string]int {
	place := map[string]int{}
	for i, name := range sets.List(names) {
		place[name] = i
	}
	return place
}

func regionsOf(members map[string]int, regionOf map[string]string) []string {
	regions := sets.New[string]()
	for member := range members {
		regions.Insert(regionOf[member])
	}
	return sets.List(regions.Delete(""))
}

// peersOf groups the members that fit by the figures that the scheduler ranks them on.
func peersOf(b *binding, answers []answer, regionOf map[string]string) (groups []peers) {
	p, figures, before := b.Spec.Placement, answers[0].ranking, splitOf(b.Spec.Clusters)
	var assigned int
	for member := range figures.scores {
		assigned += before[member]
	}
	shrinks := b.divides() && assigned > b.Spec.Replicas && !b.rebalances()
	spread, result := len(p.SpreadConstraints) > 0, splitOf(answers[0].targets)
	onePerRegion := p.byRegion() && !b.divides() && len(regionsOf(result, regionOf)) == len(result)
	ranks := map[string][]string{}
	for _, member := range slices.Sorted(maps.Keys(figures.scores)) {
		rank := fmt.Sprint(figures.scores[member], figures.room[member]+before[member])
		switch {
		case onePerRegion:
			rank += " in " + regionOf[member]
		case shrinks && !spread && p.aggregated():
			// Replicas stay where most are. Equal members count in the binding's order, which can be a map's.
			rank = fmt.Sprint(before[member])
		case shrinks && !spread:
			continue
		case shrinks && p.aggregated() && before[member] > 0:
			rank = "has replicas"
		}
		ranks[rank] = append(ranks[rank], member)
	}
	for _, rank := range slices.Sorted(maps.Keys(ranks)) {
		group := peers{names: ranks[rank], roles: ranks[rank]}
		differs := func(member string) bool { return before[member] != before[group.names[0]] }
		if !p.byRegion() && (!shrinks || !spread) && !slices.ContainsFunc(group.names, differs) {
			group.roles = shares(group.names, answers)
		}
		groups = append(groups, group)
	}
	return groups
}

// shares says what each member was given.
func shares(members []string, answers []answer) []string {
	given := make([]string, len(members))
	for _, a := range answers {
		split := splitOf(a.targets)
		for i, member := range members {
			replicas, chosen := split[member]
			given[i] += fmt.Sprintln(replicas, chosen)
		}
	}
	return given
}

// arrangements lists the ways to hand out the roles, as the names in their new order. It stops
// once there are more than can be tried.
func (p peers) arrangements() (all [][]string) {
	arranged := make([]string, len(p.names))
	var place func(next int)
	place = func(next int) {
		if next == len(p.names) {
			all = append(all, slices.Clone(arranged))
			return
		}
		tried := sets.New[string]()
		for i, role := range p.roles {
			if arranged[i] == "" && !tried.Has(role) && len(all) <= mostOrders {
				tried.Insert(role)
				arranged[i] = p.names[next]
				place(next + 1)
				arranged[i] = ""
			}
		}
	}
	place(0)
	return all
}

// with gives the group's places to its names in another order.
func (o order) with(group peers, arrangement []string) order {
	changed := order{members: maps.Clone(o.members), regions: maps.Clone(o.regions)}
	from, to := o.members, changed.members
	if group.ofRegions {
		from, to = o.regions, changed.regions
	}
	for i, name := range arrangement {
		to[name] = from[group.names[i]]
	}
	return changed
}

// sample is the same every time.
func sample(own order, groups []peers) []order {
	random, orders := rand.New(rand.NewPCG(1, 1)), make([]order, mostOrders)
	for i := range orders {
		orders[i] = own
		for _, group := range groups {
			names := slices.Clone(group.names)
			random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			orders[i] = orders[i].with(group, names)
		}
	}
	return orders
}
