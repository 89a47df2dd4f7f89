package karmada

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// reliesOn has the log lines that are read of each program.
var reliesOn = map[string][]string{
	components.KarmadaScheduler: {
		"Feasible clusters scores: %v", "Target cluster", "ResourceBinding(%s/%s) scheduled to clusters %v",
		"ResourceBinding(%s) scheduled to clusters %v", "failed to get placement from resourceBinding(%s/%s)", connected,
		"/scheduler.go\x00", "/generic_scheduler.go\x00", "/core/util.go\x00", "/event_handler.go\x00",
		"Add event for cluster %s", "Delete event for cluster %s",
	},
	components.KarmadaControllerManager: {
		"Reconciler error", bindingController, clusterBindingController, executionController, namespaceController, statusController,
	},
}

// verifyProbes has the scheduler give one replica to any member, for each UID of the probes. If
// both go to the same one, the probes would hide every tie over a spare replica.
func (k *addon) verifyProbes(ctx context.Context) error {
	if len(k.members) < 2 || k.gates[overcommitGate] {
		return nil
	}
	return k.run.Verify(k.scheduler.Program, fmt.Sprint("probes ", probeUIDs), func() error {
		if _, err := k.reportMembers(ctx); err != nil {
			return err
		}
		if err := cmp.Or(control.CatchUp(ctx, k.scheduler), k.scheduler.AwaitSleep(ctx)); err != nil {
			return err
		}
		var probes []*unstructured.Unstructured
		for _, uid := range probeUIDs {
			probe, name := &unstructured.Unstructured{}, k.canaryName()
			spec := fmt.Appendf(nil, `{"resource": {"apiVersion": "v1", "kind": "Pod", "namespace": %q, "name": %q, "uid": %q}, "replicas": 1,
				"placement": {"clusterTolerations": [{"operator": "Exists"}],
				"replicaScheduling": {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted"}}}`, journal.Private, name, uid)
			if err := probe.UnmarshalJSON(privateBinding(name, spec, []byte("{}")).Value); err != nil {
				return err
			}
			probes = append(probes, probe)
		}
		if err := k.showBindings(ctx, probes...); err != nil {
			return err
		}
		patches := k.evidence.take().patches
		a, errA := renaming{}.targetsIn(patches[probes[0].GetName()], &binding{})
		b, errB := renaming{}.targetsIn(patches[probes[1].GetName()], &binding{})
		if errA != nil || errB != nil || len(a) == 0 || len(b) == 0 || maps.Equal(splitOf(a), splitOf(b)) {
			return control.Mismatch(k.scheduler.Name, "it does not break ties by the hash of a UID that Landfall knows (it gave %v and %v)", a, b)
		}
		return nil
	})
}
