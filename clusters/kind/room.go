package kind

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

// What one machine needs, with its kubelet and a few small Pods.
const (
	machineMemory    = 384 << 20
	machineInstances = 12
	machineWatches   = 1024
	machinesPerCPU   = 12
	// mostMachines gives each a subnet of its own.
	mostMachines = 250
)

// room is what the engine's machine has.
type room struct{ cpus, memory, inotifyInstances, inotifyWatches int64 }

// holds refuses more machines than would run well enough to give a verdict.
func (r room) holds(machines int) error {
	if most := min(r.memory/machineMemory, r.cpus*machinesPerCPU, mostMachines); int64(machines) > most {
		return &clusters.UnsupportedError{Reason: fmt.Sprintf(
			"kind would need %d containers for these nodes and their control plane, and a host with %d CPUs and %d GiB has room for %d. Use a larger host, or --provider embedded",
			machines, r.cpus, r.memory>>30, most)}
	}
	return nil
}

// watches refuses limits under which a kubelet would die of "too many open files".
func (r room) watches(machines int64) error {
	for _, limit := range []struct {
		name                string
		have, need, advised int64
	}{
		{"fs.inotify.max_user_instances", r.inotifyInstances, machines * machineInstances, 512},
		{"fs.inotify.max_user_watches", r.inotifyWatches, machines * machineWatches, 524288},
	} {
		if limit.have < limit.need {
			return fmt.Errorf("%s is %d, and %d nodes of kind need about %d. On the engine's machine, run `sudo sysctl %[1]s=%[5]d`",
				limit.name, limit.have, machines, limit.need, max(limit.advised, 2*limit.need))
		}
	}
	return nil
}

// shortfall says what a node states that the host lacks. It is empty if there is nothing.
func (r room) shortfall(node clusters.Node) string {
	switch cpu, memory := node.Capacity.Cpu(), node.Capacity.Memory(); {
	case cpu.CmpInt64(r.cpus) > 0:
		return fmt.Sprintf("%s CPUs, and the host has %d", cpu, r.cpus)
	case memory.CmpInt64(r.memory) > 0:
		return fmt.Sprintf("%s of memory, and the host has %dMi", memory, r.memory>>20)
	}
	return ""
}

// workersOf is how many machines a cluster needs for its nodes, those that steps add included.
func workersOf(spec clusters.Spec, cluster string) (workers int) {
	for _, group := range slices.Concat(spec.Topology.NodesOf(cluster), spec.Added[cluster]) {
		workers += group.Size()
	}
	return workers
}

// admit returns an [clusters.UnsupportedError] for a spec that kind cannot express here.
func (h *host) admit(spec clusters.Spec) error {
	var machines int
	for _, name := range spec.Topology.ClusterNames() {
		if name == clusters.ControlPlane && len(spec.Topology.Members) > 0 {
			continue
		}
		if spec.Topology.KyvernoOf(name) != nil && !hasTunnel {
			return &clusters.UnsupportedError{Reason: "Kyverno on kind needs Linux: a node reaches its webhooks through a socket that a virtual machine cannot share"}
		}
		for _, group := range slices.Concat(spec.Topology.NodesOf(name), spec.Added[name]) {
			if err := checkSystem(group.Name, group.Labels); err != nil {
				return err
			}
		}
		machines += 1 + workersOf(spec, name)
	}
	return h.image.room.holds(machines)
}

func checkSystem(node string, labels map[string]string) error {
	if system, ok := labels[corev1.LabelOSStable]; ok && system != "linux" {
		return &clusters.UnsupportedError{Reason: fmt.Sprintf("node %s runs %s, and kind's nodes run Linux", node, system)}
	}
	return nil
}
