package journal

import (
	"maps"
	"math/rand/v2"
	"testing"

	"go.etcd.io/etcd/api/v3/mvccpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// offline is a journal fed by hand.
type offline struct{ *Journal }

func (o offline) apply(writes ...Write) {
	for _, write := range writes {
		o.revision++
		o.record(&mvccpb.KeyValue{Key: []byte(write.Key), Value: write.Value, ModRevision: o.revision}, write.Value == nil)
	}
}

func (o offline) content() map[string]string {
	content := map[string]string{}
	for _, write := range o.Dump() {
		content[write.Key] = string(write.Value)
	}
	return content
}

func TestUndoRestoresTheBaselineAfterAnyWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scribble := func(o offline) {
		for range random.IntN(30) {
			resource := []Resource{Pods, Deployments, "services/specs", "example.com/widgets"}[random.IntN(4)]
			value := [][]byte{nil, []byte("a"), []byte("b")}[random.IntN(3)]
			o.apply(Write{Key: resource.Key("shop", string(rune('a'+random.IntN(3)))), Value: value})
		}
	}
	for round := range 500 {
		o := offline{newJournal(nil, nil)}
		scribble(o)
		o.SetBaseline()
		want := o.content()
		scribble(o)
		if o.apply(o.Undo()...); !maps.Equal(o.content(), want) || len(o.Undo()) > 0 {
			t.Fatalf("round %d: want %v, got %v", round, want, o.content())
		}
	}
}

func TestWhatCountsAsActivity(t *testing.T) {
	o := offline{newJournal(nil, nil)}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1"}}
	store := func(change func()) Write {
		change()
		value, err := Encode(pod)
		if err != nil {
			t.Fatal(err)
		}
		return Write{Key: Pods.Key("shop", "web"), Value: value}
	}
	for _, step := range []struct {
		name       string
		write      Write
		any, world bool
		stopped    int
	}{
		{"a new Pod", store(func() {}), true, true, 0},
		{"the same bytes again", store(func() {}), false, false, 0},
		{"a lease", Write{Prefix + "leases/kube-system/x", []byte("1")}, false, false, 0},
		{"a canary", Write{Namespaces.Key("", Private), []byte("1")}, false, false, 0},
		{"a refusal", store(func() { pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled}} }), true, false, 0},
		{"running", store(func() { pod.Spec.NodeName, pod.Status.Phase = "a", corev1.PodRunning }), true, true, 0},
		{"terminating", store(func() { pod.DeletionTimestamp = new(metav1.Now()) }), true, true, 1},
		{"gone", Write{Key: Pods.Key("shop", "web")}, true, true, 1},
	} {
		o.apply(step.write)
		seen := o.Activity()
		if (seen.Any == o.revision) != step.any || (seen.World == o.revision) != step.world || len(o.Stopped()) != step.stopped {
			t.Errorf("%s: at revision %d got %+v, with %d stopped", step.name, o.revision, seen, len(o.Stopped()))
		}
	}
	if !o.Existed(Pods.Key("shop", "web")) || o.Existed(Pods.Key("shop", "wbe")) || o.Pinned("1") {
		t.Error("the history is wrong")
	}
}

func TestUndoRemovesLeasesAndReservedNamesThatAreNotLandfalls(t *testing.T) {
	o := offline{newJournal(nil, nil)}
	heartbeat, canary := leases.Key("kube-system", "apiserver-1"), Quotas.Key(Private, Private+"-1")
	lease, class := leases.Key("kube-system", "operator"), Prefix+"priorityclasses/"+Private+"-tests"
	o.apply(Write{heartbeat, []byte("1")})
	o.SetBaseline()
	o.written.Store(canary, nil)
	for _, key := range []string{heartbeat, canary, lease, class} {
		o.apply(Write{key, []byte("2")})
	}
	if got := o.Undo(); len(got) != 2 || got[0].Key != lease || got[1].Key != class {
		t.Errorf("got %q", got)
	}
}
