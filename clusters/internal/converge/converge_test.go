package converge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/signal"
)

func checker(t *testing.T) *Checker {
	t.Helper()
	c := &Checker{
		Journal:     journaltest.Open(t, &signal.Signal{}),
		Refused:     func(types.UID) bool { return false },
		Deciding:    func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" },
		Failed:      func(string) bool { return false },
		Held:        func(*corev1.Pod) bool { return false },
		CannotStart: func(*corev1.Pod) bool { return false },
	}
	journaltest.Store(t, c.Journal, journal.Nodes, node())
	return c
}

func node(taints ...corev1.Taint) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}
}

func readyPod(owner metav1.Object) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named("pod"), Spec: corev1.PodSpec{NodeName: "a"}}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
	}
	if owner != nil {
		pod.OwnerReferences = []metav1.OwnerReference{{UID: owner.GetUID(), Controller: new(true)}}
	}
	return pod
}

func expect(t *testing.T, when string, work *Work, task string) {
	t.Helper()
	if (work == nil) != (task == "") || work != nil && !strings.Contains(work.Task, task) {
		t.Errorf("%s: want %q, got %+v", when, task, work)
	}
}

func TestMinReadySecondsAreWaitedOutOnce(t *testing.T) {
	c, now := checker(t), time.Now()
	set := &appsv1.ReplicaSet{ObjectMeta: named("web"), Spec: appsv1.ReplicaSetSpec{MinReadySeconds: 30}}
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set)
	journaltest.Store(t, c.Journal, journal.Pods, readyPod(set))
	expect(t, "ready", c.Unfinished(now, false), "shop/replicaset/web")
	if work := c.Unfinished(now.Add(29*time.Second), false); work == nil || !work.Due.Equal(now.Add(30*time.Second)) {
		t.Fatalf("the timer has moved: %+v", work)
	}
	work := c.Unfinished(now.Add(30*time.Second), false)
	if work == nil || work.Requeue == nil {
		t.Fatalf("the ReplicaSet is not requeued: %+v", work)
	}
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set)
	expect(t, "with a status that never comes", c.Unfinished(now.Add(31*time.Second), false), "")
}

func TestNothingIsExpectedOfAnIdleController(t *testing.T) {
	c := checker(t)
	journaltest.Store(t, c.Journal, journal.Deployments, &appsv1.Deployment{ObjectMeta: named("a")})
	journaltest.Store(t, c.Journal, journal.DaemonSets, &appsv1.DaemonSet{ObjectMeta: named("b")})
	journaltest.Store(t, c.Journal, journal.Pods, readyPod(nil))
	journaltest.Store(t, c.Journal, journal.Nodes, node(corev1.Taint{Key: "now", Effect: corev1.TaintEffectNoExecute}))
	expect(t, "at rest", c.Unfinished(time.Now(), true), "")
}

func TestAJobIsWaitedForAsLongAsItsTimersRun(t *testing.T) {
	for name, test := range map[string]struct {
		status   batchv1.JobStatus
		failures int
		refused  bool
		want     time.Duration
	}{
		"a Pod is lacking":            {want: time.Second},
		"its Pods are refused":        {refused: true},
		"two have failed":             {failures: 2, want: 22 * time.Second},
		"its other indexes are spent": {failures: 2, status: batchv1.JobStatus{FailedIndexes: new("1-2")}},
	} {
		c, now := checker(t), time.Now()
		c.Refused = func(types.UID) bool { return test.refused }
		job := &batchv1.Job{ObjectMeta: named("j"), Status: test.status}
		job.Spec.Parallelism, job.Spec.Completions = new(int32(2)), new(int32(3))
		journaltest.Store(t, c.Journal, journal.Jobs, job)
		journaltest.Store(t, c.Journal, journal.Pods, readyPod(job))
		for i := range test.failures {
			pod := readyPod(job)
			pod.Name = fmt.Sprint("failed-", i)
			journaltest.Store(t, c.Journal, journal.Pods, pod)
			pod.Status.Phase = corev1.PodFailed
			journaltest.Store(t, c.Journal, journal.Pods, pod)
		}
		var got time.Duration
		if work := c.Unfinished(now, false); work != nil {
			got = work.Due.Sub(now)
		}
		if got != test.want || c.Unfinished(now.Add(got), false) != nil {
			t.Errorf("%s: want a timer of %s, got %s", name, test.want, got)
		}
	}
}

func TestAKubeletIsWaitedForWithNoBound(t *testing.T) {
	c, pod := checker(t), &corev1.Pod{ObjectMeta: named("pod"), Spec: corev1.PodSpec{NodeName: "a"}}
	later := func() *Work {
		journaltest.Store(t, c.Journal, journal.Pods, pod)
		c.Unfinished(time.Now(), false)
		return c.Unfinished(time.Now().Add(time.Hour), false)
	}
	expect(t, "bound", later(), "start")
	pod = readyPod(nil)
	expect(t, "started", later(), "")
	pod.DeletionTimestamp, pod.Finalizers = new(metav1.Now()), []string{"example.com/hold"}
	expect(t, "deleted", later(), "stop")
	pod.Status.Phase = corev1.PodFailed
	expect(t, "held by a finalizer", later(), "")
}

func TestADefinitionIsWaitedForUnlessAFinalizerHoldsIt(t *testing.T) {
	c := checker(t)
	store := func(key, metadata string) {
		value := fmt.Appendf(nil, `{"apiVersion": "example.com/v1", "kind": "Any", "metadata": {%s}}`, metadata)
		if err := errors.Join(c.Journal.Write(t.Context(), journal.Write{Key: key, Value: value}), c.Journal.Sync(t.Context())); err != nil {
			t.Fatal(err)
		}
	}
	const deleted, widget = `"deletionTimestamp": "2020-01-01T00:00:00Z"`, journal.Prefix + "example.com/widgets/shop/w"
	store(widget, `"name": "w", "finalizers": ["example.com/hold"]`)
	store(journal.Definitions.Key("", "widgets.example.com"),
		`"name": "widgets.example.com", "finalizers": ["`+definitionFinalizer+`"], `+deleted)
	expect(t, "deleted", c.Unfinished(time.Now(), false), "crd/widgets.example.com")
	store(widget, `"name": "w", "finalizers": ["example.com/hold"], `+deleted)
	expect(t, "held", c.Unfinished(time.Now(), false), "")
}
