package control

import (
	"encoding/json"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// longestJobBackoff is the most that the Job controller waits after a Pod has failed.
const longestJobBackoff = 10 * time.Minute

// killed is the exit code of a container that dies of SIGTERM.
const killed = 143

// StatusPatch is a strategic merge patch for the status of this very Pod.
func StatusPatch(pod *corev1.Pod, status corev1.PodStatus) []byte {
	type identity struct {
		UID string `json:"uid"`
	}
	patch, _ := json.Marshal(struct { // an API type always encodes
		Metadata identity         `json:"metadata"`
		Status   corev1.PodStatus `json:"status"`
	}{identity{string(pod.UID)}, status})
	return patch
}

// Removal deletes this very Pod, with no grace period.
func Removal(pod *corev1.Pod) metav1.DeleteOptions {
	return metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
}

// Failed is the status of a Pod whose containers, if it had any, have been killed. That of a Job's Pod is
// dated back, so that its backoff is over: it would delay the replacement, and change nothing else.
func Failed(pod *corev1.Pod) corev1.PodStatus {
	ended := metav1.Now()
	if slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		ended.Time = ended.Add(-longestJobBackoff)
	}
	kill := func(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
		statuses = slices.Clone(statuses)
		for i := range statuses {
			if status := &statuses[i]; status.State.Running != nil {
				status.Ready, status.Started = false, new(false)
				status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
					ExitCode: killed, Reason: "Error", StartedAt: ended, FinishedAt: ended,
				}}
			}
		}
		return statuses
	}
	status := corev1.PodStatus{
		Phase:             corev1.PodFailed,
		ContainerStatuses: kill(pod.Status.ContainerStatuses), InitContainerStatuses: kill(pod.Status.InitContainerStatuses),
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.ContainersReady} {
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: "PodFailed", LastTransitionTime: ended})
	}
	return status
}
