package karmada

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
)

const failoverGate = "Failover"

// options is the controller manager's help text, which has this version's flags and gates.
type options string

func optionsOf(install components.Install) func() (options, error) {
	return sync.OnceValues(func() (options, error) {
		help, err := exec.Command(install.Program(components.KarmadaControllerManager), "--help").CombinedOutput()
		if err != nil {
			return "", &clusters.ComponentError{Component: components.KarmadaControllerManager, Problem: fmt.Sprintf("cannot list its options: %v", err)}
		}
		return options(help), nil
	})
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

func (o options) has(flag string) bool { return strings.Contains(string(o), flag+" ") }

func (k *addon) checkGates() error {
	set := k.topology.Karmada.FeatureGates
	if len(set) == 0 {
		return nil
	}
	options, err := k.options()
	if err != nil {
		return err
	}
	known := options.gates(nil)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if _, ok := known[name]; !ok {
			return &clusters.SpecError{Message: fmt.Sprintf("karmada.featureGates: Karmada %s has no gate %q (it has %s)",
				k.install.Version, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))}
		}
	}
	return nil
}

// wish is a part of an object that does nothing unless a gate is on.
type wish struct{ what, gate string }

func (p *policy) wishes() []wish {
	spec := p.Spec
	var wishes []wish
	for w, asked := range map[wish]bool{
		{"preemption: Always", "PropagationPolicyPreemption"}: spec.Preemption == "Always",
		{"failover.cluster", failoverGate}:                    spec.Failover.Cluster != nil,
		{"statePreservation", "StatefulFailoverInjection"}:    spec.Failover.Cluster.preserves() || spec.Failover.Application.preserves(),
		{"propagateDeps", "PropagateDeps"}:                    spec.PropagateDeps,
		{"schedulePriority", "PriorityBasedScheduling"}:       spec.SchedulePriority != nil,
		{"placement.workloadAffinity", "WorkloadAffinity"}:    spec.Placement.WorkloadAffinity != nil,
		{"a toleration's tolerationSeconds", failoverGate}:    slices.ContainsFunc(spec.Placement.ClusterTolerations, timed),
	} {
		if asked {
			wishes = append(wishes, w)
		}
	}
	return wishes
}

// timed leaves out the tolerations that some versions of the webhook add to every policy.
func timed(toleration corev1.Toleration) bool {
	return toleration.TolerationSeconds != nil && !strings.HasPrefix(toleration.Key, "cluster.karmada.io/")
}

// gatesOff finds the objects that Karmada accepts and then ignores, in whole or in part.
func (k *addon) gatesOff() map[clusters.Ref][]string {
	wishes := map[clusters.Ref][]wish{}
	for _, p := range k.store.policies() {
		wishes[p.ref()] = p.wishes()
	}
	for _, p := range k.store.taintPolicies() {
		wishes[p.ref()] = []wish{{"a ClusterTaintPolicy", failoverGate}}
	}
	for _, c := range k.store.clusters() {
		if slices.ContainsFunc(c.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }) {
			wishes[c.ref()] = []wish{{"eviction by a NoExecute taint", failoverGate}}
		}
	}
	off := map[clusters.Ref][]string{}
	for ref, wishes := range wishes {
		for _, w := range wishes {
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
