package karmada

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
)

// Counters implements [control.Participant].
func (k *addon) Counters(ctx context.Context) (string, *control.Wait, error) {
	var figures []int64
	for _, p := range append(k.estimators(), k.controller, k.scheduler) {
		if p == nil {
			continue
		}
		if err := p.AwaitSleep(ctx); err != nil {
			return "", nil, err
		}
		if p.Idle == nil {
			// An estimator only keeps its caches, and answers from them.
			continue
		}
		figure, wait := p.Work(ctx)
		if wait != nil {
			return "", wait, nil
		}
		figures = append(figures, figure)
	}
	return fmt.Sprint(figures), nil, nil
}

// Refresh implements [control.Participant].
func (k *addon) Refresh(ctx context.Context, _ clusters.SettleOptions) (bool, error) {
	// A member places its Pods long before it is next asked for its status.
	placing := slices.ContainsFunc(k.members, func(m *member) bool { return m.Turns.Waiting() })
	return k.refresh(ctx, !placing)
}

func (k *addon) refresh(ctx context.Context, statuses bool) (bool, error) {
	if k.controller == nil {
		return false, nil
	}
	activity := k.controlPlane.Journal.Activity().Any
	if restarted, err := k.discover(ctx); restarted || err != nil {
		return true, err
	}
	var prodded bool
	refreshes := []func(context.Context) (bool, error){k.provePolicies, k.proveScheduler}
	if statuses {
		refreshes = append(refreshes, k.reportMembers)
	}
	for _, refresh := range refreshes {
		did, err := refresh(ctx)
		if err != nil {
			return false, err
		}
		prodded = prodded || did
	}
	if prodded {
		return true, nil
	}
	if held, err := k.breakTies(ctx); held || err != nil {
		return true, err
	}
	k.admitChance()
	retried, err := k.retry(ctx)
	if !retried && err == nil {
		k.rested = activity
	}
	return retried, err
}

func (k *addon) reportMembers(ctx context.Context) (bool, error) {
	// During a reset, whatever was reported would be undone. A held binding is decided on what the scheduler saw.
	if !k.serving.Load() || len(k.held()) > 0 || !slices.ContainsFunc(k.members, k.stale) {
		return false, nil
	}
	if err := k.awaitController(ctx); err != nil {
		return false, err
	}
	return true, k.eachMember(ctx, func(ctx context.Context, m *member) error {
		if !k.stale(m) {
			return nil
		}
		return k.report(ctx, m)
	})
}

// retry wakes what failed, and would be tried again after a backoff of up to minutes, if anything
// that it depends on has changed since its last try.
func (k *addon) retry(ctx context.Context) (bool, error) {
	c, j := k.store.chain(), k.controlPlane.Journal
	var due []*object
	tried := map[string]int64{}
	consider := func(o *object, world int64) {
		if tried[o.entry.Key] = world; k.proven.tried[o.entry.Key] != world {
			due = append(due, o)
		}
	}
	for _, b := range c.bindings {
		// Karmada itself never tries again when no member fits.
		if refusal := b.refusal(); refusal != nil && refusal.Reason != "NoClusterFit" {
			consider(&b.object, j.Edited(registrations))
		} else if k.failures.ofBinding(b) != "" && c.unsentWorks(b) != nil {
			consider(&b.object, j.Edited(works, registrations, overrides, clusterOverrides, c.templateOf[b.Spec.Resource.Ref].resource))
		}
	}
	for _, m := range k.members {
		for _, w := range c.works {
			if w.member() != m.Name() || m.link.isCut() || !w.terminating() && failed(w.Status.Conditions, "Applied") == nil {
				continue
			}
			if err := m.Enforce(ctx); err != nil {
				return false, err
			}
			consider(&w.object, m.Journal.Activity().Any)
		}
	}
	for _, p := range c.policies {
		if len(p.Spec.DependentOverrides) > 0 {
			consider(&p.object, j.Edited(overrides, clusterOverrides))
		}
	}
	k.proven.tried = tried
	var err error
	for _, o := range due {
		k.failures.drop(o.key())
		err = errors.Join(err, k.store.requeue(ctx, o))
	}
	return len(due) > 0, err
}

func (k *addon) all() []*control.Cluster {
	all := []*control.Cluster{k.controlPlane}
	for _, m := range k.members {
		all = append(all, m.Cluster)
	}
	return all
}

// awaitController returns once the controller manager has handled every change so far.
func (k *addon) awaitController(ctx context.Context) error {
	if k.controller == nil {
		return nil
	}
	if err := control.CatchUp(ctx, k.controller); err != nil {
		return err
	}
	return k.controller.AwaitSleep(ctx)
}

// beforeRequest comes before each request to the control plane. It lets the one before run its whole course, to
// the Pods and back to the members' statuses, so that no outcome depends on which was faster.
func (k *addon) beforeRequest(ctx context.Context) error {
	if !k.serving.Load() {
		return nil
	}
	for _, m := range k.members {
		if err := m.Enforce(ctx); err != nil {
			return err
		}
	}
	if k.controlPlane.Journal.Activity().Any == k.rested {
		return nil
	}
	var last string
	return control.Poll(ctx, control.Wait{Component: k.controller.Name, Reason: "is still at work"}, func() (bool, error) {
		reading, err := k.reading(ctx)
		rests := reading != "" && reading == last
		last = reading
		return rests, err
	})
}

// reading is empty if there was work to do. Two that are equal had none between them.
func (k *addon) reading(ctx context.Context) (string, error) {
	if err := k.awaitController(ctx); err != nil {
		return "", err
	}
	settler := control.SettlerOf(k.run, k.all()...)
	settler.Participants = append(settler.Participants, k)
	_, err := settler.Rest(ctx, clusters.SettleOptions{})
	if err != nil {
		return "", err
	}
	if prodded, err := k.refresh(ctx, true); prodded || err != nil {
		return "", err
	}
	reading, wait, err := k.Counters(ctx)
	if wait != nil || err != nil {
		return "", err
	}
	for _, cluster := range k.all() {
		reading += fmt.Sprint(cluster.Journal.Activity(), cluster.Gateway.Status())
	}
	return reading, nil
}
