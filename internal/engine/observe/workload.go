package observe

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
)

func (o observer) workloads() []result.Workload {
	// A Deployment's Pods are refused to its ReplicaSet.
	refusals := map[types.UID]string{}
	for _, workload := range o.state.Workloads {
		if message, refused := o.state.Refusals[workload.GetUID()]; refused {
			refusals[workload.GetUID()] = message
			if owner := metav1.GetControllerOfNoCopy(workload); owner != nil {
				refusals[owner.UID] = message
			}
		}
	}
	var workloads []result.Workload
	for _, object := range o.state.Workloads {
		workload := describe(object)
		workload.ID.Namespace, workload.ID.Name = object.GetNamespace(), object.GetName()
		workload.Owners, workload.Refused = o.ownersOf(object), refusals[object.GetUID()]
		workloads = append(workloads, workload)
	}
	return workloads
}

func describe(object metav1.Object) result.Workload {
	of := func(group, kind string, template *corev1.PodTemplateSpec, desired *int32) result.Workload {
		return result.Workload{ID: result.ObjectID{Group: group, Kind: kind}, PodLabels: template.Labels, Desired: int(ptr.Deref(desired, 0))}
	}
	switch w := object.(type) {
	case *appsv1.Deployment:
		return withRollout(of(appsv1.GroupName, "Deployment", &w.Spec.Template, w.Spec.Replicas), &polymorphichelpers.DeploymentStatusViewer{}, w)
	case *appsv1.StatefulSet:
		return withRollout(of(appsv1.GroupName, "StatefulSet", &w.Spec.Template, w.Spec.Replicas), &polymorphichelpers.StatefulSetStatusViewer{}, w)
	case *appsv1.DaemonSet:
		return withRollout(of(appsv1.GroupName, "DaemonSet", &w.Spec.Template, &w.Status.DesiredNumberScheduled), &polymorphichelpers.DaemonSetStatusViewer{}, w)
	case *appsv1.ReplicaSet:
		return of(appsv1.GroupName, "ReplicaSet", &w.Spec.Template, w.Spec.Replicas)
	case *batchv1.Job:
		return of(batchv1.GroupName, "Job", &w.Spec.Template, w.Spec.Parallelism)
	case *batchv1.CronJob:
		return of(batchv1.GroupName, "CronJob", &w.Spec.JobTemplate.Spec.Template, nil)
	case *corev1.ReplicationController:
		return of(corev1.GroupName, "ReplicationController", new(ptr.Deref(w.Spec.Template, corev1.PodTemplateSpec{})), w.Spec.Replicas)
	}
	return result.Workload{}
}

// withRollout asks kubectl's own logic. In a settled cluster a rollout that is not done is stuck.
func withRollout(workload result.Workload, viewer polymorphichelpers.StatusViewer, object runtime.Object) result.Workload {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return workload
	}
	message, done, err := viewer.Status(&unstructured.Unstructured{Object: content}, 0)
	switch {
	case err != nil && strings.Contains(err.Error(), "only available for"):
		// The OnDelete strategy has no rollout.
		workload.RolloutMessage = err.Error()
	case err != nil:
		workload.Rollout, workload.RolloutMessage = result.RolloutStuck, err.Error()
	case done:
		workload.Rollout, workload.RolloutMessage = result.RolloutComplete, strings.TrimSpace(message)
	default:
		workload.Rollout, workload.RolloutMessage = result.RolloutStuck, strings.TrimSpace(message)
	}
	return workload
}
