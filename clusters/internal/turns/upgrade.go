package turns

import (
	"github.com/landfall/landfall/clusters"
)

// NextNode has the chooser pick the next node of an upgrade, since no node pool promises an order.
func (t *Turns) NextNode(left []string) string {
	t.setUpgrade(upgrade{old: left})
	if len(left) == 0 {
		return ""
	}
	choice := clusters.Choice{Describe: func(i int) string { return left[i] + " was replaced next" }}
	for _, node := range left {
		choice.Options = append(choice.Options, clusters.Option{Name: "replace " + node, Add: []clusters.Fact{t.fact(node, beingReplaced)}})
	}
	var chosen int
	if t.steered() {
		chosen = t.choose(choice)
	}
	t.setUpgrade(upgrade{old: left, present: left[chosen]})
	return left[chosen]
}

const beingReplaced = "is being replaced"

// upgrade is the nodes that have yet to be replaced, and the one of them that is being.
type upgrade struct {
	old     []string
	present string
}

func (t *Turns) setUpgrade(u upgrade) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.upgrade = u
}

func (t *Turns) upgradeFacts() (facts []clusters.Fact) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, node := range t.upgrade.old {
		facts = append(facts, t.fact(node, "is old"))
	}
	if t.upgrade.present != "" {
		facts = append(facts, t.fact(t.upgrade.present, beingReplaced))
	}
	return facts
}
