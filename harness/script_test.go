package harness_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
)

func TestActionsFromGo(t *testing.T) {
	ctx := t.Context()
	// One replay of each action is enough, and the rollout has many more.
	runner, err := harness.NewRunner(harness.Options{Outcomes: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = runner.Close() }()
	env, giveBack, err := runner.Lend(ctx, topologies.Flat(2))
	if err != nil {
		t.Fatal(err)
	}
	defer giveBack()
	step := func(action harness.Action, expect matchers.Matcher) {
		t.Helper()
		if err := env.Do(ctx, action); err != nil {
			t.Fatal(err)
		}
		if err := matchers.Check(ctx, env, expect); err != nil {
			t.Fatal(err)
		}
	}
	web := func() *matchers.PodsMatcher { return matchers.HavePods("shop/deployment/web") }

	step(harness.ApplyObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}), matchers.HaveAdmitted("ns/shop"))
	step(harness.Apply("testdata/fixtures/on-ssd.yaml").In("shop"), matchers.HavePods("app=web").Running(0).Pending(2))
	step(harness.Label("node/worker-1", "disk=ssd rack=1"), web().On("rack=1"))
	step(harness.Restart("shop/deployment/web"), web().Running(2).Evicted(2))
	step(harness.Settle(), web().Evicted(0))
	step(harness.Cordon("worker-1"), web().Running(2))
	step(harness.Scale("shop/deployment/web", 3), web().Running(2).Because("cordoned"))
	step(harness.Uncordon("worker-1"), web().Running(3))
	step(harness.AddNodes(clusters.NodeGroup{Name: "spare", Labels: map[string]string{"disk": "ssd"}}), web().NotOn("spare"))
	step(harness.Taint("node/worker-1", "repair:NoExecute"), web().On("spare").Evicted(3))
	step(harness.RemoveNodes("spare"), web().Running(0).Pending(3))
	step(harness.Wait(time.Millisecond), web().Running(0).Pending(3))

	// A label that came through client-go is seen, and is no typo to the checks.
	nodes := kubernetes.NewForConfigOrDie(env.Clusters()[0].RESTConfig()).CoreV1().Nodes()
	if _, err := nodes.Patch(ctx, "worker-2", types.MergePatchType, []byte(`{"metadata":{"labels":{"disk":"ssd","own":"yes"}}}`), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := matchers.Check(ctx, env, web().Running(3).On("own=yes")); err != nil {
		t.Fatal(err)
	}
	step(harness.Label("node/worker-2", "own-"), web().NotOn("own=yes"))
	step(harness.Delete("shop/deployment/web"), matchers.LackObject("shop/deployment/web"))

	webhook := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "hook"}, Webhooks: []admissionv1.ValidatingWebhook{{}}}
	for want, action := range map[string]harness.Action{
		`script_test.go:\d+: .*"web" is not a reference`: harness.Scale("web", 1),
		`deployment/wbe does not exist`:                  harness.Scale("deployment/wbe", 1),
		`no node is named "worker-3"`:                    harness.Drain("worker-3"),
		`"spare" has been removed`:                       harness.Cordon("spare"),
		`not a label change`:                             harness.Label("node/worker-1", "disk"),
		`missing.yaml`:                                   harness.Apply("testdata/missing.yaml"),
		`apply has no object`:                            harness.ApplyObjects(),
		`set the apiVersion and kind`:                    harness.ApplyObjects(&metav1.PartialObjectMetadata{}),
		`outside`:                                        harness.ApplyObjects(webhook),
		`web.yaml:1: .*invalid.*"nowhere" not found`:     harness.Apply("testdata/fixtures/web.yaml").In("nowhere"),
		`no member`:                                      harness.Settle().On("east"),
		`the topology has no members`:                    harness.Disconnect("east"),
	} {
		if err := env.Do(ctx, action); !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("got %v, want an error that matches %s", err, want)
		}
	}
}
