package scenario

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// nodeTargets checks the nodes of an action, and returns the names of those that it will find.
func (c actionCheck) nodeTargets(key string, targets NodeTargets) (stock *inventory, names []string) {
	at := cmp.Or(targets.Source, c.at(key))
	stock = c.ownNodes(at)
	if stock == nil {
		return nil, nil
	}
	if targets.Selector == nil {
		each(c, key, "node", targets.Names, func(name string) {
			err := stock.checkNow(name)
			c.errs.Add(at, err)
			if slices.Contains(names, name) {
				c.errs.Addf(at, "%s names the node %q twice", key, name)
			} else if err == nil {
				names = append(names, name)
			}
		})
		return stock, names
	}
	problems := stock.checkSelector(targets.Selector)
	for _, problem := range problems {
		c.errs.Add(at, problem)
	}
	for _, name := range slices.Sorted(maps.Keys(stock.ever)) {
		if stock.has(name) && targets.Has(name, stock.ever[name]) {
			names = append(names, name)
		}
	}
	if len(problems)+len(names) == 0 {
		c.errs.Addf(at, "no node%s matches the selector %q at this step", stock.where, targets.Selector)
	}
	return stock, names
}

// subjects is the reference itself, or one for each node that it selects.
func (c actionCheck) subjects(key string, ref Ref) (refs []Ref) {
	targets, selects := ref.Nodes()
	if !selects {
		return []Ref{ref}
	}
	_, names := c.nodeTargets(key, targets)
	for _, name := range names {
		refs = append(refs, Ref{Kind: "node", Name: name, Source: ref.Source})
	}
	return refs
}

func (c actionCheck) removeNodes(targets NodeTargets) {
	stock, names := c.nodeTargets("removeNodes", targets)
	for _, name := range names {
		stock.gone[name] = true
	}
}

// replaceNodes marks no node as gone, since one whose drain is blocked stays.
func (c actionCheck) replaceNodes(targets NodeTargets) {
	stock, names := c.nodeTargets("replaceNodes", targets)
	for _, name := range names {
		stock.add(TwinName(name), TwinLabels(name, stock.ever[name]))
	}
}

// TwinLabels are those of the node that replaces another.
func TwinLabels(node string, nodeLabels map[string]string) map[string]string {
	const longest = 63
	hostname := TwinName(node)
	if len(hostname) > longest {
		hostname = "n" + hostname[len(hostname)-longest+1:]
	}
	return labels.Merge(nodeLabels, labels.Set{corev1.LabelHostname: hostname})
}

func (c expectCheck) drain(e *ExpectDrain) {
	var drained NodeTargets
	switch action := c.step.Action.(type) {
	case Drain:
		drained = action.Nodes
	case ReplaceNodes:
		drained = action.Nodes
	}
	if c.cluster != c.step.Cluster || drained.Selector == nil && drained.Names == nil {
		c.fail("drain", "the step does not drain %s", e.Nodes)
		return
	}
	c.someNodes("drain", &e.Nodes.NodeSet)
	for _, name := range e.Nodes.Names {
		if drained.Selector == nil && !slices.Contains(drained.Names, name) {
			c.fail("drain", "the step does not drain node/%s", name)
		}
	}
}
