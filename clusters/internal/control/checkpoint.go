package control

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Checkpoint returns nil unless all of the cluster's state is in etcd. A real kubelet has containers,
// and more is remembered of a Pod that waits, a refused request or a failed node than is stored.
func (c *Cluster) Checkpoint() *journal.Snapshot {
	_, simulated := c.Kubelets.(SimulatedKubelets)
	waits := slices.ContainsFunc(journal.List[*corev1.Pod](c.Journal, journal.Pods), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil
	})
	if !simulated || waits || c.outage.begun || len(c.refusals.list()) > 0 {
		return nil
	}
	return c.Journal.Snapshot()
}

// Restore writes back what has changed since a checkpoint. The controllers hear of that in no
// particular order, so they may write nothing until they have heard it all, which rest waits for.
func (c *Cluster) Restore(ctx context.Context, snapshot *journal.Snapshot, rest func() error) error {
	c.controllers.restoring.Store(true)
	defer c.controllers.restoring.Store(false)
	c.outage.forget()
	for {
		err := c.Journal.Sync(ctx)
		if err != nil {
			return err
		}
		writes := c.Journal.Since(snapshot)
		if len(writes) == 0 {
			break
		}
		// No program expects a Pod to move or to stop terminating, so each goes before it comes back.
		var gone, others, pods []journal.Write
		for _, write := range writes {
			if write.Resource() != journal.Pods {
				others = append(others, write)
				continue
			}
			gone = append(gone, journal.Write{Key: write.Key})
			if write.Value != nil {
				pods = append(pods, write)
			}
		}
		// A Pod must not meet a taint that its node is about to lose.
		for _, batch := range [][]journal.Write{append(gone, others...), pods} {
			err = c.Journal.Write(ctx, batch...)
			if err == nil {
				err = rest()
			}
			if err != nil {
				return err
			}
		}
	}
	c.Journal.Rewind(snapshot)
	c.refusals.forget()
	c.Turns.Restored()
	return nil
}
