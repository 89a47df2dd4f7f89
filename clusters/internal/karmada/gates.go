package karmada

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
)

const failoverGate = "Failover"

// options is the controller manager's help text, which has this version's flags and gates.
type options string

func (k *addon) options() (options, error) {
	help, err := control.Help(k.install, components.KarmadaControllerManager)
	return options(help), err
}

var gateLine = regexp.MustCompile(`(\w+)=true\|false \((\w*) ?-? ?default=(true|false)\)`)

// gates says whether each gate of this version is on, given those that the topology sets.
func (o options) gates(set map[string]bool) map[string]bool {
	stages := map[string]string{"ALPHA": "AllAlpha", "BETA": "AllBeta"}
	gates := map[string]bool{}
	for _, line := range gateLine.FindAllStringSubmatch(string(o), -1) {
		on, chosen := set[line[1]]
		if !chosen {
			on, chosen = set[stages[line[2]]]
		}
		gates[line[1]] = on || !chosen && line[3] == "true"
	}
	return gates
}

func (o options) has(flag string) bool {
	return control.HasFlag(string(o), strings.TrimPrefix(flag, "--"))
}

func (k *addon) checkGates() error {
	set := k.topology.Karmada.FeatureGates
	if len(set) == 0 {
		return nil
	}
	options, err := k.options()
	if err != nil {
		return err
	}
	k.gates = options.gates(set)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if _, ok := k.gates[name]; !ok {
			return &clusters.SpecError{Message: fmt.Sprintf("karmada.featureGates: Karmada %s has no gate %q (it has %s)",
				k.install.Version, name, strings.Join(slices.Sorted(maps.Keys(k.gates)), ", "))}
		}
	}
	return nil
}

// feature is a part of an object that does nothing unless a gate is on.
type feature struct{ what, gate string }

func (p *policy) features() []feature {
	spec := p.Spec
	var features []feature
	for w, asked := range map[feature]bool{
		{"preemption: Always", "PropagationPolicyPreemption"}: spec.Preemption == "Always",
		{"failover.cluster", failoverGate}:                    spec.Failover.Cluster != nil,
		{"statePreservation", "StatefulFailoverInjection"}:    spec.Failover.Cluster.preserves() || spec.Failover.Application.preserves(),
		{"propagateDeps", "PropagateDeps"}:                    spec.PropagateDeps,
		{"schedulePriority", "PriorityBasedScheduling"}:       spec.SchedulePriority != nil,
		{"placement.workloadAffinity", "WorkloadAffinity"}:    spec.Placement.WorkloadAffinity != nil,
		{"a toleration's tolerationSeconds", failoverGate}:    slices.ContainsFunc(spec.Placement.ClusterTolerations, timed),
	} {
		if asked {
			features = append(features, w)
		}
	}
	return features
}

// timed leaves out the tolerations that some versions of the webhook add to every policy.
func timed(toleration corev1.Toleration) bool {
	return toleration.TolerationSeconds != nil && !strings.HasPrefix(toleration.Key, "cluster.karmada.io/")
}

// gatesOff finds the objects that Karmada accepts and then ignores, in whole or in part.
func (k *addon) gatesOff() map[clusters.Ref][]string {
	features := map[clusters.Ref][]feature{}
	for _, p := range k.store.policies() {
		features[p.ref()] = p.features()
	}
	for _, p := range k.store.taintPolicies() {
		features[p.ref()] = []feature{{"a ClusterTaintPolicy", failoverGate}}
	}
	for _, c := range k.store.clusters() {
		if slices.ContainsFunc(c.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }) {
			features[c.ref()] = []feature{{"eviction by a NoExecute taint", failoverGate}}
		}
	}
	off := map[clusters.Ref][]string{}
	for ref, features := range features {
		for _, w := range features {
			// Without the help text no gate is known, and so none is said to be off.
			options, _ := k.options()
			if on, known := options.gates(k.topology.Karmada.FeatureGates)[w.gate]; known && !on {
				off[ref] = append(off[ref], fmt.Sprintf("%s needs Karmada's feature gate %s, which is off (set karmada.featureGates in the topology)", w.what, w.gate))
			}
		}
		slices.Sort(off[ref])
	}
	return off
}

// gateArgs passes on the topology's gates. Failover does nothing without the further flags, which
// not every version has. The topology's own flags come after them.
func (k *addon) gateArgs(program string) []string {
	gates := k.topology.Karmada.FeatureGates
	if len(gates) == 0 {
		return nil
	}
	options, _ := k.options() // checkGates has read them.
	const evict, rate = "--enable-no-execute-taint-eviction", "--resource-eviction-rate"
	if program == components.KarmadaWebhook && !options.has(evict) {
		// The webhook learnt of gates in the release that brought that flag.
		return nil
	}
	args := []string{control.GateFlag(gates)}
	switch {
	case !options.gates(gates)[failoverGate] || !options.has(evict):
	case program == components.KarmadaWebhook:
		args = append(args, "--allow-no-execute-taint-policy")
	case program == components.KarmadaControllerManager && options.has(rate):
		args = append(args, evict, rate+"=1000")
	case program == components.KarmadaControllerManager:
		args = append(args, evict)
	}
	return args
}
