package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/fleet"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// kindFleet is a fleet with machines. It implements [clusters.Fleet] and [clusters.LogExporter].
type kindFleet struct {
	*fleet.Fleet
	host *host
}

// Fits leaves what kind cannot express to a start, which gives the reason.
func (f *kindFleet) Fits(spec clusters.Spec) bool {
	return f.host.admit(spec) == nil && f.Fleet.Fits(spec)
}

// Reset also ends the containers, which a kubelet would give their grace period.
func (f *kindFleet) Reset(ctx context.Context, spec clusters.Spec) error {
	var occupied []*machine
	for _, k := range f.host.kubelets {
		occupied = append(occupied, k.occupied()...)
	}
	if err := f.Fleet.Reset(ctx, spec); err != nil {
		return err
	}
	return all(ctx, occupied, func(ctx context.Context, m *machine) error {
		_, err := m.run(ctx, nil, killPods)
		return err
	})
}

// Settle also checks that the nodes are still the topology's.
func (f *kindFleet) Settle(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, error) {
	if err := f.check(ctx); err != nil {
		return nil, err
	}
	states, err := f.Fleet.Settle(ctx, options)
	if err != nil {
		return nil, err
	}
	return states, f.check(ctx)
}

func (f *kindFleet) check(ctx context.Context) error {
	return all(ctx, f.host.kubelets, func(ctx context.Context, k *kubelets) error {
		ctx, cancel := k.cluster.Run.Group.Bind(ctx)
		defer cancel()
		if err := k.cluster.Journal.Sync(ctx); err != nil {
			return err
		}
		return k.check()
	})
}

// Diagnose adds the kubelets' latest warnings about present Pods. A controller replaces a Pod that a
// kubelet rejects, without end, and nothing else would say why the cluster does not settle.
func (f *kindFleet) Diagnose(err error) error {
	const shown = 5
	err = f.Fleet.Diagnose(err)
	broken, ok := errors.AsType[*clusters.ComponentError](err)
	if !ok {
		return err
	}
	explained := clusters.ComponentError{Component: broken.Component, Problem: broken.Problem, Log: slices.Clone(broken.Log)}
	for _, k := range f.host.kubelets {
		warnings := k.events(func(event *corev1.Event) bool {
			about := event.InvolvedObject
			return event.Type == corev1.EventTypeWarning && k.cluster.Journal.Entry(journal.Pods.Key(about.Namespace, about.Name)) != nil
		})
		for _, event := range warnings[max(0, len(warnings)-shown):] {
			explained.Log = append(explained.Log, fmt.Sprintf("%s on %s/pod/%s: %s: %s",
				k.Name(), event.InvolvedObject.Namespace, event.InvolvedObject.Name, event.Reason, event.Message))
		}
	}
	return &explained
}

// ExportLogs implements [clusters.LogExporter].
func (f *kindFleet) ExportLogs(ctx context.Context) (string, error) { return f.host.exportLogs(ctx) }

// Close also deletes the machines.
func (f *kindFleet) Close() error { return errors.Join(f.Fleet.Close(), f.host.close()) }
