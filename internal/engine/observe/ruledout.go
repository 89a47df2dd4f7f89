package observe

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// RuledOut asks the scheduler about the wanted Pods of an observation of the state, and fills in
// its answers. Replicas that are alike are asked about once.
func RuledOut(ctx context.Context, cluster clusters.Cluster, state clusters.State, observed *result.Cluster, wanted func(*result.Pod) bool) error {
	var asked []*corev1.Pod
	answerOf, byLikeness := map[int]int{}, map[string]int{}
	for i, pod := range Living(state) {
		if seen := &observed.Pods[i]; seen.RuledOut != nil || !wanted(seen) {
			continue
		}
		key := likeness(pod)
		if _, known := byLikeness[key]; !known {
			byLikeness[key], asked = len(asked), append(asked, untied(pod, state))
		}
		answerOf[i] = byLikeness[key]
	}
	if len(asked) == 0 {
		return nil
	}
	answers, err := cluster.RuledOut(ctx, asked)
	if err != nil {
		return err
	}
	for i, answer := range answerOf {
		pod := &observed.Pods[i]
		pod.RuledOut = []result.Exclusion{}
		for _, exclusion := range answers[answer] {
			if nodes := notEligible(pod, exclusion.Nodes); len(nodes) > 0 {
				pod.RuledOut = append(pod.RuledOut, result.Exclusion{Cause: result.Cause(exclusion.Cause), Nodes: nodes})
			}
		}
	}
	return nil
}

// untied gives a DaemonSet's placed Pod the affinity of its template. The controller replaced that
// with one that names the Pod's node, which rules out every other and is none of the user's rules.
func untied(pod *corev1.Pod, state clusters.State) *corev1.Pod {
	for _, object := range state.Workloads {
		if set, ok := object.(*appsv1.DaemonSet); ok && pod.Spec.NodeName != "" && metav1.IsControlledBy(pod, set) {
			pod = pod.DeepCopy()
			pod.Spec.Affinity = set.Spec.Template.Spec.Affinity
		}
	}
	return pod
}

// notEligible matters for a Pod that has a node: its twin is asked about now, and would count the
// Pod itself, and all that came after it, against nodes that were open at the time.
func notEligible(pod *result.Pod, nodes []string) []string {
	if pod.Node == "" {
		return nodes
	}
	eligible := []string{pod.Node}
	if pod.Placement != nil {
		eligible = pod.Placement.Eligible
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		_, found := slices.BinarySearch(eligible, node)
		return found
	})
}

// likeness is equal for Pods that the scheduler cannot tell apart. Those of a StatefulSet or
// a Job differ in their volumes or index, and those of a DaemonSet that wait in their node.
func likeness(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	ownVolume := slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Ephemeral != nil })
	alike := owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "DaemonSet" && pod.Spec.NodeName != "")
	if alike && !ownVolume && len(pod.Spec.SchedulingGates) == 0 {
		return string(owner.UID) + pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	}
	return string(pod.UID)
}
