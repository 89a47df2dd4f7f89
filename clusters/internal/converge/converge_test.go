package converge

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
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
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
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

func TestMinReadySecondsAreWaitedOut(t *testing.T) {
	c := checker(t)
	set := &appsv1.ReplicaSet{ObjectMeta: named("web"), Spec: appsv1.ReplicaSetSpec{MinReadySeconds: 30}}
	set.Status = appsv1.ReplicaSetStatus{Replicas: 1, ReadyReplicas: 1}
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set)
	journaltest.Store(t, c.Journal, journal.Pods, readyPod(set))
	expect(t, "ready", c.Cluster(false), "shop/replicaset/web")
	set.Status.AvailableReplicas = 1
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set)
	expect(t, "available", c.Cluster(false), "")
}

func TestOnlyAnEvictionThatIsDueIsWaitedFor(t *testing.T) {
	c, pod := checker(t), readyPod(nil)
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "later", Operator: corev1.TolerationOpExists, TolerationSeconds: new(int64(300))}}
	journaltest.Store(t, c.Journal, journal.Pods, pod)
	journaltest.Store(t, c.Journal, journal.Nodes, node(corev1.Taint{Key: "later", Effect: corev1.TaintEffectNoExecute}))
	expect(t, "tolerated", c.Cluster(false), "")
	journaltest.Store(t, c.Journal, journal.Nodes, node(corev1.Taint{Key: "now", Effect: corev1.TaintEffectNoExecute}))
	expect(t, "not tolerated", c.Cluster(false), "evict shop/pod/pod")
}

func TestAPodPassesFromTheSchedulerToTheKubelet(t *testing.T) {
	c, pod := checker(t), &corev1.Pod{ObjectMeta: named("pod")}
	journaltest.Store(t, c.Journal, journal.Pods, pod)
	expect(t, "created", c.Cluster(false), "decide on")
	pod.Spec.NodeName = "a"
	journaltest.Store(t, c.Journal, journal.Pods, pod)
	expect(t, "bound", c.Cluster(false), "start")
	journaltest.Store(t, c.Journal, journal.Pods, readyPod(nil))
	expect(t, "started", c.Cluster(false), "")
}
