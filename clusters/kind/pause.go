package kind

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// setPaused freezes or thaws every process of the machine. Stopping it would lose its address, and
// a kubelet that starts again would take back the capacity that the topology gave its node.
func (m *machine) setPaused(ctx context.Context, paused bool) error {
	if m.paused == paused {
		return nil
	}
	command := "unpause"
	if paused {
		command = "pause"
	}
	_, err := m.engine.run(ctx, nil, command, m.node.String())
	if err == nil {
		m.paused = paused
	}
	return blame(ctx, "kind's node "+m.node.String(), err)
}

func (k *kubelets) setPaused(ctx context.Context, names []string, paused bool) error {
	return all(ctx, names, func(ctx context.Context, name string) error {
		w, served := k.serving[name]
		if !served {
			return k.check()
		}
		return w.setPaused(ctx, paused)
	})
}

// Pause implements [control.Kubelets].
func (k *kubelets) Pause(ctx context.Context, names []string) error {
	return k.setPaused(ctx, names, true)
}

// Resume returns once the kubelets have noticed that their running Pods were marked as not ready.
func (k *kubelets) Resume(ctx context.Context, names []string) error {
	err := k.setPaused(ctx, names, false)
	if err != nil {
		return err
	}
	unreported := func(pod *corev1.Pod) bool {
		gated := slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
			return !converge.Has(pod, gate.ConditionType, corev1.ConditionTrue)
		})
		return slices.Contains(names, pod.Spec.NodeName) && pod.DeletionTimestamp == nil && !gated &&
			converge.Has(pod, corev1.ContainersReady, corev1.ConditionTrue) && !converge.Has(pod, corev1.PodReady, corev1.ConditionTrue)
	}
	return k.cluster.Until(ctx, control.YetTo(k.Name(), "report on the Pods of a node that is back"), func() bool {
		return !slices.ContainsFunc(journal.List[*corev1.Pod](k.cluster.Journal, journal.Pods), unreported)
	})
}
