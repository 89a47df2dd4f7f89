package kind

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters/internal/journal"
)

type fakeStore []*journal.Entry

func (s fakeStore) Entry(key string) *journal.Entry {
	if i := slices.IndexFunc(s, func(e *journal.Entry) bool { return e.Key == key }); i >= 0 {
		return s[i]
	}
	return nil
}

func (s fakeStore) Entries(resource journal.Resource) []*journal.Entry {
	return slices.DeleteFunc(slices.Clone(s), func(e *journal.Entry) bool { return e.Resource != resource })
}

func eventEntry(t *testing.T, kind, reason, message string) *journal.Entry {
	t.Helper()
	value, err := journal.Encode(&corev1.Event{
		InvolvedObject: corev1.ObjectReference{UID: "web"}, Source: corev1.EventSource{Component: "kubelet"}, Type: kind, Reason: reason, Message: message,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &journal.Entry{Resource: events, Value: value}
}

func waitingPod(reason, message string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", UID: "web"}, Spec: corev1.PodSpec{NodeName: "a"},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}},
		}},
	}
}

func TestStartProblem(t *testing.T) {
	creating := waitingPod("ContainerCreating", "")
	noSecret := waitingPod("CreateContainerConfigError", `secret "key" not found`)
	mount := func(message string) *journal.Entry {
		return eventEntry(t, corev1.EventTypeWarning, "FailedMount", message)
	}
	noMap := mount(`configmap "settings" not found`)
	for name, test := range map[string]struct {
		pod    *corev1.Pod
		stored fakeStore
		want   string
	}{
		"starting":                      {creating, nil, ""},
		"no image":                      {waitingPod("ErrImagePull", "denied"), nil, "container main: ErrImagePull: denied"},
		"no Secret":                     {noSecret, nil, `container main: CreateContainerConfigError: secret "key" not found`},
		"a Secret that has come":        {noSecret, fakeStore{{Key: "/registry/secrets/shop/key"}}, ""},
		"no ConfigMap to mount":         {creating, fakeStore{noMap}, `FailedMount: configmap "settings" not found`},
		"a ConfigMap that has come":     {creating, fakeStore{noMap, {Key: "/registry/configmaps/shop/settings"}}, ""},
		"a ConfigMap that is to come":   {creating, fakeStore{mount(`configmap "kube-root-ca.crt" not found`)}, ""},
		"a mount that may yet work out": {creating, fakeStore{mount("failed to sync configmap cache")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := newStarts(test.stored, time.Hour, func() {}).StartProblem(test.pod); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestPodThatNeverBecomesReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken atomic.Bool
		s := newStarts(fakeStore{
			eventEntry(t, corev1.EventTypeWarning, "Unhealthy", "Readiness probe failed"),
			eventEntry(t, corev1.EventTypeNormal, "Started", "Container started"),
		}, time.Minute, func() { woken.Store(true) })
		pod := waitingPod("ContainerCreating", "")
		for range 2 {
			if got := s.StartProblem(pod); got != "" {
				t.Errorf("too soon: %s", got)
			}
			time.Sleep(30 * time.Second)
		}
		synctest.Wait()
		if got, want := s.StartProblem(pod), "it is not ready after 1m0s: Unhealthy: Readiness probe failed"; got != want || !woken.Load() {
			t.Errorf("got %q, woken %t, want %q", got, woken.Load(), want)
		}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
		if got := s.StartProblem(pod); got != "" {
			t.Errorf("a ready Pod: %s", got)
		}
	})
}
