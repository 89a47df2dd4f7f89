package journal

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

func TestWhatCountsAsALoop(t *testing.T) {
	owned := func(kind string, n int) metav1.ObjectMeta {
		owner := metav1.OwnerReference{Kind: kind, Name: "web", UID: "web", Controller: new(true)}
		return metav1.ObjectMeta{Namespace: "shop", UID: types.UID(fmt.Sprint(n)), OwnerReferences: []metav1.OwnerReference{owner}}
	}
	write := func(resource Resource, n int, object runtime.Object) Write {
		value, err := Encode(object)
		if err != nil {
			t.Fatal(err)
		}
		return Write{Key: resource.Key("shop", fmt.Sprint(n)), Value: value}
	}
	replaced := func(reason string) func(int) []Write {
		return func(n int) []Write {
			pod := &corev1.Pod{ObjectMeta: owned("StatefulSet", n)}
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Reason: reason, Message: "why"}}
			return []Write{write(Pods, n, pod), {Key: Pods.Key("shop", fmt.Sprint(n))}}
		}
	}
	rewritten := func(n int) Write { return Write{Key: Prefix + "configmaps/shop/a", Value: fmt.Append(nil, n)} }
	for name, test := range map[string]struct {
		round func(n int) []Write
		want  string
	}{
		"evictions": {replaced("DeletionByTaintManager"),
			"shop/statefulset/web never comes to rest: its Pods are replaced again and again (why)"},
		"preemptions": {replaced(corev1.PodReasonPreemptionByScheduler), ""},
		"ReplicaSets": {func(n int) []Write {
			return []Write{write(ReplicaSets, n, &appsv1.ReplicaSet{ObjectMeta: owned("Deployment", n)})}
		}, "shop/deployment/web never comes to rest: it makes one ReplicaSet"},
		"a fight over one object": {func(n int) []Write { return []Write{rewritten(n)} }, "configmaps/shop/a never"},
		"a status that follows many new Pods": {func(n int) []Write {
			return []Write{write(Pods, n, &corev1.Pod{ObjectMeta: owned("ReplicaSet", n)}), rewritten(n)}
		}, ""},
	} {
		o := offline{newJournal(nil, nil)}
		for n := range 200 {
			o.apply(test.round(n)...)
		}
		if got := o.Loop(); !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: want %q, got %q", name, test.want, got)
		}
		if o.ForgetChurn(); o.Loop() != "" {
			t.Errorf("%s is not forgotten", name)
		}
	}
}
