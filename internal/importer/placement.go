package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// nameNodes names on each workload the nodes that its Pods have, as the copy calls them. The Pods
// that wait come only after all others are in place, or they would take their room.
func (im *Import) nameNodes() {
	for _, w := range im.workloads {
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(w.nodes)) {
			node := im.names[w.nodes[name]]
			switch {
			case node == "":
				delete(w.nodes, name)
				continue
			case w.object.GetKind() == "StatefulSet":
				entries = append(entries, name+"="+node)
			default:
				entries = append(entries, node)
			}
			w.nodes[name] = node
		}
		slices.Sort(entries)
		if len(entries) > 0 && w.object.GetKind() != "DaemonSet" && w.pod.Spec.NodeName == "" {
			_ = unstructured.SetNestedField(w.object.Object, strings.Join(entries, " "), "metadata", "annotations", clusters.NodesAnnotation)
		}
	}
}

// phases returns the workloads as they are first applied, with only the replicas that have a node,
// and then those that have more to come, in full.
func (im *Import) phases() (placed, waiting []*unstructured.Unstructured) {
	for _, w := range im.workloads {
		size := []string{"spec", "replicas"}
		if w.object.GetKind() == "Job" {
			size = []string{"spec", "parallelism"}
		}
		wanted, sized, _ := unstructured.NestedInt64(w.object.Object, size...)
		switch {
		case len(im.topology.Members) > 0:
			placed = append(placed, w.object)
		case sized && len(w.nodes) > 0 && int64(len(w.nodes)) < wanted:
			part := w.object.DeepCopy()
			_ = unstructured.SetNestedField(part.Object, int64(len(w.nodes)), size...)
			placed, waiting = append(placed, part), append(waiting, w.object)
		case len(w.nodes) == 0 && (w.pending > 0 || wanted > 0), !sized && w.pending > 0:
			waiting = append(waiting, w.object)
		default:
			placed = append(placed, w.object)
		}
	}
	return placed, waiting
}

// noteStrays names each workload that the copy does not have as the cluster has it.
func (im *Import) noteStrays(seen *result.Cluster) {
	copies := map[result.ObjectID]*workload.Workload{}
	for _, w := range workload.All(seen) {
		copies[w.ID] = w
	}
	for _, live := range im.workloads {
		id := idOf(live.object)
		copied := copies[id]
		if copied == nil {
			continue
		}
		left, strays := slices.Collect(maps.Values(live.nodes)), 0
		for _, pod := range copied.Pods {
			if at := slices.Index(left, pod.Node); at >= 0 {
				left = slices.Delete(left, at, at+1)
			} else if pod.Node != "" {
				strays++
			}
		}
		if pending := len(copied.In(result.Pending)); len(left)+strays > 0 || pending != live.pending {
			text := fmt.Sprintf("%s has %d placed and %d Pending Pods in the cluster, but had %d and %d in the trial run",
				id, len(live.nodes), live.pending, len(live.nodes)-len(left)+strays, pending)
			if slices.Sort(left); len(left) > 0 {
				text += "; the scheduler would not put them back on " + strings.Join(slices.Compact(left), ", ")
			}
			im.gap("%s", text)
		}
	}
}
