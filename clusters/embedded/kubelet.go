package embedded

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// asKubelet turns kwok's requests about Pods into those that a kubelet would make. kwok starts
// whatever is bound, and addresses a Pod by name, so that a late request could reach its successor.
func (k *kwok) asKubelet(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if request.Resource.Resource != "pods" || r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		due := func() (*corev1.Pod, bool) {
			pod, ok := journal.Get[*corev1.Pod](k.cluster.Journal, journal.Pods, request.Namespace, request.Name)
			return pod, ok && pod.Spec.NodeName != "" && (r.Method == http.MethodDelete) == (pod.DeletionTimestamp != nil)
		}
		pod, ok := due()
		if (!ok || pod.Status.Phase != corev1.PodPending && r.Method != http.MethodDelete) && k.cluster.Journal.Sync(r.Context()) == nil {
			pod, ok = due()
		}
		// kwok makes nothing of an answer, and what is refused has been noted.
		defer gateway.Succeed(w)
		a := podAPI{next: next, request: r, pod: pod}
		switch {
		case !ok || k.cluster.HasFailed(pod.Spec.NodeName) || k.cluster.Turns.Withholds(r.Context(), pod.Namespace, pod.Name):
		case r.Method == http.MethodDelete:
			a.stop()
		case pod.Status.Phase == corev1.PodPending:
			k.start(a)
		case pod.Status.Phase == corev1.PodRunning:
			if ready := readiness(pod); !converge.Has(pod, corev1.PodReady, ready.Status) {
				a.setStatus(corev1.PodStatus{Conditions: []corev1.PodCondition{ready}})
			}
		}
	})
}

// podAPI makes requests about one Pod, in place of one of kwok's.
type podAPI struct {
	next    http.Handler
	request *http.Request
	pod     *corev1.Pod
}

func (a podAPI) send(method, subresource, contentType string, body []byte) (accepted bool) {
	r := a.request.Clone(a.request.Context())
	r.Method, r.URL.Path = method, fmt.Sprintf("/api/v1/namespaces/%s/pods/%s%s", a.pod.Namespace, a.pod.Name, subresource)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.Header.Set("Content-Type", contentType)
	answer := &httptest.ResponseRecorder{}
	a.next.ServeHTTP(answer, r)
	return answer.Code < http.StatusBadRequest
}

func (a podAPI) setStatus(status corev1.PodStatus) bool {
	return a.send(http.MethodPatch, "/status", string(types.StrategicMergePatchType), control.StatusPatch(a.pod, status))
}

// stop kills the containers and removes the Pod. Only a Pod that outlasts that is first given its
// last status: a write for every other would slow a rollout, and nothing could tell.
func (a podAPI) stop() {
	remove := func() bool {
		body, _ := json.Marshal(control.Removal(a.pod)) // an API type always encodes
		return a.send(http.MethodDelete, "", "application/json", body)
	}
	if journal.Finished(a.pod) {
		remove()
	} else if (len(a.pod.Finalizers) > 0 || !remove()) && a.setStatus(control.Failed(a.pod)) {
		remove()
	}
}

func (k *kwok) start(a podAPI) {
	pod := a.pod
	rejected, problem := k.judge(pod)
	switch {
	case problem != "":
		k.waiting.Store(pod.UID, nil)
	case rejected.reason != "":
		status := control.Failed(pod)
		status.Reason, status.Message = rejected.reason, clusters.RejectedPod+rejected.message
		a.setStatus(status)
	default:
		var patch struct{ Status corev1.PodStatus }
		_ = json.NewDecoder(a.request.Body).Decode(&patch) // kwok's own
		// kwok would also set the readiness gates.
		patch.Status.Conditions = slices.DeleteFunc(patch.Status.Conditions, func(condition corev1.PodCondition) bool {
			gate := corev1.PodReadinessGate{ConditionType: condition.Type}
			return condition.Type == corev1.PodReady || slices.Contains(pod.Spec.ReadinessGates, gate)
		})
		patch.Status.Conditions = append(patch.Status.Conditions, readiness(pod))
		// The API server allows a resize only if these are reported. Empty, they leave the spec in force.
		for i := range patch.Status.ContainerStatuses {
			patch.Status.ContainerStatuses[i].Resources = &corev1.ResourceRequirements{}
		}
		a.setStatus(patch.Status)
	}
}

// readiness is the Ready condition of a Pod whose containers run.
func readiness(pod *corev1.Pod) corev1.PodCondition {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if len(pod.Spec.ReadinessGates) > 0 {
		// A patch would leave the earlier words in place.
		ready.Reason, ready.Message = "ReadinessGatesReady", "every readiness gate is set"
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if !converge.Has(pod, gate.ConditionType, corev1.ConditionTrue) {
			ready.Status, ready.Reason = corev1.ConditionFalse, "ReadinessGatesNotReady"
			ready.Message = fmt.Sprintf("nothing has set the readiness gate %q", gate.ConditionType)
		}
	}
	return ready
}

// replacers are the controllers that never give up on a Pod.
var replacers = []string{"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"}

// judge says whether a Pending Pod is to be rejected, or why it has to wait. One whose controller
// would replace it, only to have the next rejected, waits too, so that the cluster comes to rest.
func (k *kwok) judge(pod *corev1.Pod) (rejected rejection, problem string) {
	rejected = admit(k.cluster.Journal, k.cluster.Run.Kubernetes.Minor(), pod)
	if rejected.reason == "" {
		return rejected, setUpProblem(k.cluster.Journal, pod)
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && slices.Contains(replacers, owner.Kind) {
		problem = fmt.Sprintf("%s: %s%s. Its %s would replace it again and again",
			rejected.reason, clusters.RejectedPod, rejected.message, owner.Kind)
	}
	return rejected, problem
}

// StartProblem implements [control.Kubelets].
func (k *kwok) StartProblem(pod *corev1.Pod) string {
	if pod.Spec.NodeName == "" || pod.Status.Phase != corev1.PodPending {
		return ""
	}
	if _, problem := k.judge(pod); problem != "" {
		return problem
	}
	return k.cluster.Refusal(components.Kubelet, pod.UID)
}

// Waiting implements [control.SimulatedKubelets].
func (k *kwok) Waiting() (entries []*journal.Entry) {
	for uid := range k.waiting.Range {
		entry := k.cluster.Journal.ByUID(uid.(types.UID))
		if entry != nil && k.StartProblem(entry.Object().(*corev1.Pod)) != "" {
			continue
		}
		k.waiting.Delete(uid)
		if entry != nil {
			entries = append(entries, entry)
		}
	}
	// A kubelet goes by a Pod's state, and kwok only by its changes.
	for _, entry := range k.cluster.Journal.Entries(journal.Pods) {
		if k.owesReadiness(entry.Object().(*corev1.Pod)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// owesReadiness reports whether a Pod's Ready condition has yet to follow its readiness gates.
func (k *kwok) owesReadiness(pod *corev1.Pod) bool {
	return len(pod.Spec.ReadinessGates) > 0 && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil &&
		!converge.Has(pod, corev1.PodReady, readiness(pod).Status) &&
		!k.cluster.HasFailed(pod.Spec.NodeName) && k.cluster.Refusal(components.Kubelet, pod.UID) == ""
}
