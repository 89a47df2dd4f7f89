package karmada

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// A canary is a private object that goes straight into etcd. One watch feeds each of Karmada's
// caches in order, and one worker takes each kind of policy, or the scheduler's bindings, in turn:
// once a program acts on the canary, it has dealt with all that came before.

// proofs is how far the canaries have got.
type proofs struct {
	count    int
	policies map[journal.Resource]int64
	// scheduler sums up the bindings and members that the scheduler is known to have dealt with.
	scheduler *string
	// tried has, for each object that failed, the state of the world at its last try.
	tried map[string]int64
}

func (k *addon) canaryName() string {
	k.proven.count++
	return fmt.Sprintf("%s-%d-x", journal.Private, k.proven.count)
}

// prove stores private objects until a program has reacted to them.
func (k *addon) prove(ctx context.Context, wait *control.Wait, heard func() bool, writes ...journal.Write) error {
	canary := control.Canary{Wait: *wait, Store: writes, Heard: heard}
	for _, write := range writes {
		canary.Remove = append(canary.Remove, journal.Write{Key: write.Key})
	}
	return k.controlPlane.Prove(ctx, canary)
}

// provePolicies uses a policy that is being deleted and selects nothing: the detector answers by
// taking off its finalizer.
func (k *addon) provePolicies(ctx context.Context) (stored bool, err error) {
	if k.proven.policies == nil {
		k.proven.policies = map[journal.Resource]int64{}
	}
	for _, kind := range []struct {
		resource                   journal.Resource
		name, namespace, finalizer string
	}{
		{policies, "PropagationPolicy", journal.Private, "karmada.io/propagation-policy-controller"},
		{clusterPolicies, "ClusterPropagationPolicy", "", "karmada.io/cluster-propagation-policy-controller"},
	} {
		edited := k.controlPlane.Journal.Edited(kind.resource)
		if proven, ok := k.proven.policies[kind.resource]; ok && proven == edited {
			continue
		}
		name := k.canaryName()
		canary := journal.Write{Key: kind.resource.Key(kind.namespace, name), Value: fmt.Appendf(nil,
			`{"apiVersion": %q, "kind": %q, "metadata": {"namespace": %q, "name": %q, "uid": %[4]q, "generation": 1, "finalizers": [%q],
			"deletionTimestamp": "2000-01-01T00:00:00Z"}, "spec": {"resourceSelectors": []}}`, policyVersion, kind.name, kind.namespace, name, kind.finalizer)}
		err = errors.Join(err, k.prove(ctx, controllerYetTo("act on the latest %s", kind.resource), func() bool { return k.heard.Load() == name }, canary))
		k.proven.policies[kind.resource], stored = edited, true
	}
	return stored, err
}

// proveScheduler uses a binding with no placement and the lowest priority, which the scheduler
// complains of in its log. That proves a failed scheduling too, which leaves no other sign.
func (k *addon) proveScheduler(ctx context.Context) (bool, error) {
	var inputs strings.Builder
	for _, b := range k.store.bindings() {
		fmt.Fprint(&inputs, b.UID, b.Generation, claimant(b))
	}
	if inputs.Len() > 0 {
		for _, c := range k.store.clusters() {
			fmt.Fprint(&inputs, c.Name, c.Generation, c.Labels)
		}
	}
	if k.proven.scheduler != nil && *k.proven.scheduler == inputs.String() {
		return false, nil
	}
	name := k.canaryName()
	wait := control.YetTo(k.scheduler.Name, "finish with the latest bindings")
	if err := k.prove(ctx, wait, func() bool { return k.evidence.mentioned(name) }, canaryBinding(name)); err != nil {
		return false, err
	}
	k.evidence.take()
	k.proven.scheduler = new(inputs.String())
	return true, nil
}

func canaryBinding(name string) journal.Write {
	return privateBinding(name, fmt.Appendf(nil,
		`{"resource": {"apiVersion": "v1", "kind": "ConfigMap", "namespace": %q, "name": %q}, "schedulePriority": {"priority": -2147483648}}`,
		journal.Private, name), []byte("{}"))
}

func privateBinding(name string, spec, status []byte) journal.Write {
	return journal.Write{Key: bindings.Key(journal.Private, name), Value: fmt.Appendf(nil,
		`{"apiVersion": %q, "kind": "ResourceBinding", "metadata": {"namespace": %q, "name": %q, "uid": %[3]q, "generation": 1,
		"labels": {%q: %[3]q, "resourcebinding.karmada.io/permanent-id": %[3]q}}, "spec": %[5]s, "status": %[6]s}`,
		bindingVersion, journal.Private, name, policyClaim+"permanent-id", spec, status)}
}
