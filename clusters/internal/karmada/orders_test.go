package karmada

import (
	"fmt"
	"testing"
)

func TestOrdersOfEqualMembers(t *testing.T) {
	for _, c := range []struct {
		members, taken, orders int
		partial                bool
	}{{10, 10, 0, false}, {3, 1, 3, false}, {10, 2, 45, false}, {10, 5, mostOrders, true}} {
		b := &binding{}
		b.Spec.Placement = &placement{SpreadConstraints: []spreadConstraint{{SpreadByField: "cluster"}}}
		own := answer{ranking: ranking{scores: map[string]int{}}}
		var all []*registration
		for i := range c.members {
			member := &registration{}
			member.Name = fmt.Sprint("member-", i)
			all, own.scores[member.Name] = append(all, member), 0
			if i < c.taken {
				own.targets = append(own.targets, target{Name: member.Name})
			}
		}
		orders, partial := ordersFor(b, []answer{own}, all)
		if len(orders) != c.orders || partial != c.partial {
			t.Errorf("%+v: got %d orders, and partial is %t", c, len(orders), partial)
		}
		leaders := map[string]bool{}
		for _, o := range orders {
			first := map[string]bool{}
			for member, place := range o.members {
				first[member] = place < c.taken
			}
			leaders[fmt.Sprint(first)] = true
		}
		if !partial && len(leaders) != len(orders) {
			t.Errorf("%+v: only %d sets of members come first", c, len(leaders))
		}
		if _, partial := ordersFor(b, []answer{{targets: own.targets}}, all); !partial {
			t.Errorf("%+v: every order is said to be known without the scheduler's scores", c)
		}
	}
}
