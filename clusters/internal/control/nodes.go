package control

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

type plannedNode struct {
	clusters.Node
	stored *journal.Entry
}

// AddNodes implements [clusters.Cluster].
func (c *Cluster) AddNodes(ctx context.Context, nodes []clusters.Node) error {
	if len(nodes) == 0 {
		return nil
	}
	return c.Kubelets.Add(ctx, nodes)
}

// RemoveNodes implements [clusters.Cluster]. In a real cluster the Pods of a lost node are
// collected about a minute later; here that happens at once.
func (c *Cluster) RemoveNodes(ctx context.Context, names []string) error {
	if err := c.Kubelets.Remove(ctx, names); err != nil {
		return err
	}
	var nodes []journal.Write
	for _, name := range names {
		c.podCollector.removed[name] = true
		c.outage.failed.Delete(name)
		nodes = append(nodes, journal.Write{Key: journal.Nodes.Key("", name)})
	}
	if err := c.Journal.Write(ctx, nodes...); err != nil {
		return err
	}
	// The scheduler must know before the replacements come, or it could send them to the same node.
	if err := c.Enforce(ctx); err != nil {
		return err
	}
	return c.podCollector.collect(ctx, c.podCollector.garbage())
}

// Replan prepares the cluster for another topology. It removes the nodes that the plan lacks or
// that were changed, and keeps the rest, which on a large cluster is most of the work saved.
func (c *Cluster) Replan(ctx context.Context, plan Plan) error {
	c.Plan.Nodes, c.Plan.Scores, c.Plan.Kubernetes = plan.Nodes, plan.Scores, plan.Kubernetes
	c.Gateway.KeepEvents.Store(plan.Events)
	if c.Plan.Karmada {
		return nil
	}
	c.Turns.Eligible, c.Turns.Availability = plan.Eligible, plan.Availability
	c.forgetOutage()
	wanted := make(map[string]clusters.Node, len(plan.Nodes))
	for _, node := range plan.Nodes {
		wanted[node.Name] = node
	}
	var stale []string
	for _, entry := range c.Journal.Entries(journal.Nodes) {
		name := entry.Object().GetName()
		if known := c.nodes[name]; known.stored != entry || !equality.Semantic.DeepEqual(known.Node, wanted[name]) {
			stale = append(stale, name)
		}
	}
	if len(stale) > 0 {
		if err := c.RemoveNodes(ctx, stale); err != nil {
			return err
		}
	}
	if !c.scheduler.Settings.Equal(c.schedulerSettings()) {
		if err := c.startScheduler(c.schedulerSettings()); err != nil {
			return err
		}
	}
	return c.AddPlannedNodes(ctx)
}

// AddPlannedNodes adds the nodes of the plan that the cluster lacks.
func (c *Cluster) AddPlannedNodes(ctx context.Context) error {
	if err := c.Journal.Sync(ctx); err != nil {
		return err
	}
	return c.AddNodes(ctx, slices.DeleteFunc(slices.Clone(c.Plan.Nodes), func(node clusters.Node) bool {
		return c.Journal.Entry(journal.Nodes.Key("", node.Name)) != nil
	}))
}

// Undo removes or restores every object that changed since the baseline, apart from the nodes,
// and reports whether there was any. Controllers may react, so it is called until there is none.
func (c *Cluster) Undo(ctx context.Context) (bool, error) {
	if err := c.Journal.Sync(ctx); err != nil {
		return false, err
	}
	c.controllers.resetting.Store(true)
	writes := slices.DeleteFunc(c.Journal.Undo(), func(write journal.Write) bool { return write.Resource() == journal.Nodes })
	return len(writes) > 0, c.Journal.Write(ctx, writes...)
}

// DropEvents removes the Events, which are no activity and so are not undone.
func (c *Cluster) DropEvents(ctx context.Context) error {
	var writes []journal.Write
	for _, entry := range c.Journal.Entries(journal.Events) {
		writes = append(writes, journal.Write{Key: entry.Key})
	}
	return c.Journal.Write(ctx, writes...)
}

// SetBaseline makes the present, settled state the one that Undo returns to.
func (c *Cluster) SetBaseline() {
	c.Journal.SetBaseline()
	c.refusals.forget()
	c.controllers.resetting.Store(false)
	clear(c.podCollector.removed)
	if c.scheduler != nil {
		c.scheduler.Forget()
		c.Turns.Forget()
		c.Run.Changed.Fire()
	}
	c.nodes = make(map[string]plannedNode, len(c.Plan.Nodes))
	for _, node := range c.Plan.Nodes {
		c.nodes[node.Name] = plannedNode{Node: node, stored: c.Journal.Entry(journal.Nodes.Key("", node.Name))}
	}
}
