package observe

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/admission"
)

// refusals leaves out what a workload may not create, which is told with the workload.
func (o observer) refusals() (all []result.Refusal) {
	for _, r := range o.state.RefusedRequests {
		isObject := func(workload metav1.Object) bool { return workload.GetUID() == r.Object.GetUID() }
		if r.Verb == "create" && slices.ContainsFunc(o.state.Workloads, isObject) {
			continue
		}
		id := result.ObjectID{Namespace: r.Object.GetNamespace(), Name: r.Object.GetName()}
		if typed, ok := r.Object.(runtime.Object); ok {
			kind := typed.GetObjectKind().GroupVersionKind()
			id.Group, id.Kind = kind.Group, kind.Kind
		}
		all = append(all, result.Refusal{
			Object: id, Owners: o.ownersOf(r.Object), Labels: r.Object.GetLabels(),
			By: r.By, Verb: r.Verb, Resource: r.Resource, Message: r.Message, Denials: admission.Denials(r.Message),
		})
	}
	return all
}

// Drain adds to the outcome of a drain the Pods that were evicted and never leave: kubectl would
// wait for them for ever.
func Drain(drain result.Drain, state clusters.State) *result.Drain {
	drain.Blocked = slices.Clone(drain.Blocked)
	for _, pod := range state.Pods {
		if !slices.Contains(drain.All(), pod.Spec.NodeName) || pod.DeletionTimestamp == nil {
			continue
		}
		var why string
		if len(pod.Finalizers) > 0 {
			why = "nothing removes its finalizer " + strings.Join(pod.Finalizers, ", ")
		}
		for _, r := range state.RefusedRequests {
			if r.Object.GetUID() == pod.UID {
				why = r.Message
			}
		}
		drain.Block(pod.Namespace, pod.Name, pod.Spec.NodeName, "it stays terminating: "+cmp.Or(why, "its kubelet does not remove it"))
	}
	return &drain
}
