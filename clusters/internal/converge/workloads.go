package converge

import (
	"math"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

type object = metav1.Object

// replicas counts Pods the way a workload's status does.
type replicas struct{ all, ready, available int32 }

func (c *Checker) workload(workload object, statuses bool) *Work {
	if workload.GetDeletionTimestamp() != nil || c.Refused(workload.GetUID()) {
		return nil
	}
	kind, done := "", true
	switch w := workload.(type) {
	case *appsv1.Deployment:
		kind, done = "deployment", c.deployment(w)
	case *appsv1.ReplicaSet:
		reported := replicas{w.Status.Replicas, w.Status.ReadyReplicas, w.Status.AvailableReplicas}
		kind, done = "replicaset", w.Status.ObservedGeneration == w.Generation && c.replicated(w, w.Spec.Replicas, reported)
	case *corev1.ReplicationController:
		reported := replicas{w.Status.Replicas, w.Status.ReadyReplicas, w.Status.AvailableReplicas}
		kind, done = "replicationcontroller", w.Status.ObservedGeneration == w.Generation && c.replicated(w, w.Spec.Replicas, reported)
	case *appsv1.StatefulSet:
		kind, done = "statefulset", c.statefulSet(w)
	case *appsv1.DaemonSet:
		kind, done = "daemonset", c.daemonSet(w)
	case *batchv1.Job:
		kind, done = "job", c.job(w, statuses)
	}
	if done {
		return nil
	}
	return workFor(Controllers, "bring %s/%s/%s up to date", workload.GetNamespace(), kind, workload.GetName())
}

// count takes every ready Pod as available, so that minReadySeconds is waited out.
func (c *Checker) count(owner object) (counted replicas) {
	for _, pod := range journal.Children[*corev1.Pod](c.Journal, owner.GetUID()) {
		if pod.DeletionTimestamp != nil || journal.Finished(pod) {
			continue
		}
		counted.all++
		if ready(pod) {
			counted.ready++
			counted.available++
		}
	}
	return counted
}

func (c *Checker) replicated(owner object, desired *int32, reported replicas) bool {
	return reported.all == ptr.Deref(desired, 1) && reported == c.count(owner)
}

func (c *Checker) deployment(d *appsv1.Deployment) bool {
	var sum replicas
	var asked int32
	for _, set := range journal.Children[*appsv1.ReplicaSet](c.Journal, d.UID) {
		asked += ptr.Deref(set.Spec.Replicas, 1)
		sum = replicas{sum.all + set.Status.Replicas, sum.ready + set.Status.ReadyReplicas, sum.available + set.Status.AvailableReplicas}
	}
	status := d.Status
	if status.ObservedGeneration != d.Generation || sum != (replicas{status.Replicas, status.ReadyReplicas, status.AvailableReplicas}) {
		return false
	}
	desired := ptr.Deref(d.Spec.Replicas, 1)
	// With every Pod available nothing holds a rollout back, so it must have finished.
	unhindered := sum.available == asked
	return d.Spec.Paused || asked >= desired && (!unhindered || asked == desired && status.UpdatedReplicas == desired)
}

func (c *Checker) statefulSet(s *appsv1.StatefulSet) bool {
	counted, status := c.count(s), s.Status
	if status.ObservedGeneration != s.Generation || counted.ready != status.ReadyReplicas || counted.available != status.AvailableReplicas {
		return false
	}
	desired := ptr.Deref(s.Spec.Replicas, 1)
	if counted.ready < counted.all {
		return status.Replicas >= counted.all && (s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement || counted.all >= desired)
	}
	if len(journal.Children[*corev1.Pod](c.Journal, s.UID)) > int(counted.all) {
		// A Pod that a finalizer holds keeps its name, so its successor cannot be made.
		return true
	}
	rolls := s.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	partition := ptr.Deref(ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	return counted.all == desired && status.Replicas == desired && (!rolls || status.UpdatedReplicas >= desired-partition)
}

func (c *Checker) daemonSet(d *appsv1.DaemonSet) bool {
	counted, status := c.count(d), d.Status
	if status.ObservedGeneration != d.Generation || status.CurrentNumberScheduled != status.DesiredNumberScheduled ||
		status.NumberAvailable != status.NumberReady || counted.all < status.CurrentNumberScheduled ||
		status.NumberReady > counted.ready || status.NumberReady < counted.ready-(counted.all-status.CurrentNumberScheduled) {
		return false
	}
	// Nodes have no generation, so only a count shows whether the controller has seen them.
	template := &corev1.Pod{Spec: d.Spec.Template.Spec}
	affinity := nodeaffinity.GetRequiredNodeAffinity(template)
	var certain, possible int32
	for _, node := range journal.List[*corev1.Node](c.Journal, journal.Nodes) {
		if fits, _ := affinity.Match(node); !fits || template.Spec.NodeName != "" && template.Spec.NodeName != node.Name {
			continue
		}
		barred := func(tolerated func(string) bool) bool {
			return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
				return taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerated(taint.Key) &&
					!corev1helpers.TolerationsTolerateTaint(logr.Discard(), template.Spec.Tolerations, &taint, true)
			})
		}
		if !barred(func(string) bool { return false }) {
			certain++
		}
		// The controller adds tolerations for some of these.
		if !barred(clusters.IsConditionTaint) {
			possible++
		}
	}
	return certain <= status.DesiredNumberScheduled && status.DesiredNumberScheduled <= possible
}

func (c *Checker) job(job *batchv1.Job, statuses bool) bool {
	counted := c.count(job)
	ending := slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
	})
	if ending || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return true
	}
	desired := min(ptr.Deref(job.Spec.Parallelism, 1), ptr.Deref(job.Spec.Completions, math.MaxInt32)-job.Status.Succeeded)
	if ptr.Deref(job.Spec.Suspend, false) {
		desired = 0
	}
	// The controller writes a Job's status a second after its Pods change.
	return counted.all == desired && (!statuses || job.Status.Active == counted.all && ptr.Deref(job.Status.Ready, 0) == counted.ready)
}
