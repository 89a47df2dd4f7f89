package workload

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// Workload is a controller that nothing owns with all the Pods below it, or one bare Pod.
type Workload struct {
	// Workload has only an ID for a bare Pod, and for a controller that is not built in.
	result.Workload
	// Exists is false if all that is left of it is Pods that were evicted.
	Exists        bool
	Pods, Evicted []*result.Pod
	// Hindrance is the answer to some other refused request about it than the creation of a Pod.
	Hindrance string
}

// PodID names a Pod as an object.
func PodID(pod *result.Pod) result.ObjectID {
	return result.ObjectID{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
}

// Top is the topmost of an object's owners, or the object itself.
func Top(id result.ObjectID, owners []result.ObjectID) result.ObjectID {
	if len(owners) == 0 {
		return id
	}
	return owners[len(owners)-1]
}

// Of is the workload that a Pod belongs to.
func Of(pod *result.Pod) result.ObjectID { return Top(PodID(pod), pod.Owners) }

// All lists the workloads of a cluster: controllers first, then bare Pods, each in the cluster's order.
func All(cluster *result.Cluster) []*Workload {
	var all []*Workload
	byID := map[result.ObjectID]*Workload{}
	find := func(id result.ObjectID) *Workload {
		if byID[id] == nil {
			byID[id] = &Workload{Workload: result.Workload{ID: id}}
			all = append(all, byID[id])
		}
		return byID[id]
	}
	for _, controller := range cluster.Workloads {
		w := find(Top(controller.ID, controller.Owners))
		refused := cmp.Or(w.Refused, controller.Refused)
		if len(controller.Owners) == 0 {
			w.Workload = controller
		}
		w.Exists, w.Refused = true, refused
	}
	for i := range cluster.Pods {
		w := find(Of(&cluster.Pods[i]))
		w.Exists, w.Pods = true, append(w.Pods, &cluster.Pods[i])
	}
	for i := range cluster.Evicted {
		w := find(Of(&cluster.Evicted[i]))
		w.Evicted = append(w.Evicted, &cluster.Evicted[i])
	}
	for _, refusal := range cluster.Refusals {
		if w := byID[Top(refusal.Object, refusal.Owners)]; w != nil {
			w.Hindrance = cmp.Or(w.Hindrance, refusal.Message)
		}
	}
	return all
}

// In lists its Pods that are in a state.
func (w *Workload) In(state result.PodState) []*result.Pod {
	return slices.DeleteFunc(slices.Clone(w.Pods), func(pod *result.Pod) bool { return pod.State != state })
}

// Clusters lists those that run Pods, which Karmada's control plane does not.
func Clusters(seen *result.Observation) []*result.Cluster {
	var all []*result.Cluster
	for i := range seen.Clusters {
		if seen.Clusters[i].Name != "" || len(seen.Clusters) == 1 {
			all = append(all, &seen.Clusters[i])
		}
	}
	return all
}
