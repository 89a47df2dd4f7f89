package scenario

func (c expectCheck) pods(e *ExpectPods) {
	nodes := c.nodes[c.cluster]
	c.podSet("pods", e.Pods)
	c.count("running", e.Running)
	c.count("pending", e.Pending)
	c.count("cannotStart", e.CannotStart)
	c.boundedCount("evicted", e.Evicted)
	c.boundedCount("available", e.Available)
	if allowsAny(e.Running) && allowsAny(e.Pending) && !e.assertsBeyondCounts() {
		c.fail("pods", "asserts nothing, as any number may be running and pending")
	}
	c.because(e.Because)
	c.pattern("message", e.Message)
	c.pattern("refused", e.Refused)
	c.someNodes("nodes", e.Nodes)
	c.someNodes("notNodes", e.NotNodes)
	c.nodeSet("eligible", e.Eligible)
	c.counts("perNode", e.PerNode, nodes)
	if e.Where != nil && len(e.Where) == 0 {
		c.fail("where", "the list is empty, so it asserts nothing")
	}
	for _, where := range e.Where {
		c.someNodes("where", &where.Nodes)
		c.boundedCount("where", &where.Count)
	}
	c.spread(e.Spread, nodes.checkKey)
	c.relation("with", e.With)
	c.relation("apartFrom", e.ApartFrom)
	if e.Rollout != "" {
		c.check("rollout", rollouts.check(string(e.Rollout)))
	}
}

func (e *ExpectPods) assertsBeyondCounts() bool {
	return e.Because != nil || e.Message != nil || e.Nodes != nil || e.NotNodes != nil || e.Eligible != nil ||
		e.PerNode != nil || e.Where != nil || e.Spread != nil || e.With != nil || e.ApartFrom != nil ||
		e.Evicted != nil || e.Available != nil || e.Rollout != "" || e.Refused != nil || e.CannotStart != nil && !allowsAny(e.CannotStart)
}

// podSet leaves to the run whether a selector selects anything: admission may add Pods' labels.
func (c expectCheck) podSet(key string, set PodSet) {
	if set.All {
		c.check(key, checkNamespace(set.Namespace))
		return
	}
	if set.Selector == nil {
		c.check(key, set.Ref.check())
		return
	}
	if c.check(key, checkNamespace(set.Namespace)); set.Selector.Empty() {
		c.check(key, errEmptySelector)
	}
}

func (c expectCheck) nodeSet(key string, set *NodeSet) {
	switch {
	case set == nil:
	case set.Selector != nil:
		c.check(key, c.nodes[c.cluster].checkSelector(set.Selector)...)
	default:
		c.names(key, set.Names, c.nodes[c.cluster])
	}
}

// someNodes is for a field in which an empty set would assert nothing.
func (c expectCheck) someNodes(key string, set *NodeSet) {
	if c.nodeSet(key, set); set != nil && set.Selector == nil && len(set.Names) == 0 {
		c.fail(key, "the list of nodes is empty, so it asserts nothing")
	}
}

func (c expectCheck) because(list []Because) {
	if list != nil && len(list) == 0 {
		c.fail("because", "names no cause, so it asserts nothing")
	}
	for _, because := range list {
		c.check("because", causes.check(string(because.Cause)))
		c.someNodes("because", because.Nodes)
	}
}

func (c expectCheck) relation(key string, relation *Relation) {
	if relation != nil {
		if relation.Pods.All {
			c.fail(key, "the other Pods are a workload or a selector, not all or a whole namespace")
		}
		c.podSet(key, relation.Pods)
		c.check(key, c.nodes[c.cluster].checkKey(relation.By))
	}
}
