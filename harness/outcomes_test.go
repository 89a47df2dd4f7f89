package harness_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/embedded"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

const fixtures = "testdata/fixtures/"

// luck is an environment of three equal nodes. Left to itself, a first Pod goes to worker-1.
type luck struct {
	*WithT
	t      *testing.T
	env    *harness.Environment
	client kubernetes.Interface
}

func luckOn(t *testing.T, options harness.Options, tests map[string]func(luck)) {
	t.Helper()
	env, err := harness.Start(t.Context(), topologies.Flat(3), options)
	NewWithT(t).Expect(err).To(Succeed())
	defer func() { NewWithT(t).Expect(env.Close()).To(Succeed()) }()
	config, err := clientcmd.BuildConfigFromFlags("", env.Clusters()[0].Kubeconfig())
	NewWithT(t).Expect(err).To(Succeed())
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			l := luck{NewWithT(t), t, env, kubernetes.NewForConfigOrDie(config)}
			l.Expect(env.Reset(t.Context())).To(Succeed())
			test(l)
		})
	}
}

func (l luck) do(actions ...harness.Action) {
	l.t.Helper()
	l.Expect(l.env.Do(l.t.Context(), actions...)).To(Succeed())
}

func (l luck) must(_ any, err error) {
	l.t.Helper()
	l.Expect(err).To(Succeed())
}

func (l luck) proves(m matchers.Matcher, outcomes int) {
	l.t.Helper()
	l.Expect(l.env).To(m)
	l.Expect(l.env.Outcomes()).To(Equal(result.Outcomes{Count: outcomes, Complete: true}))
}

// failsBothWays relies on Gomega's failing To and NotTo alike on an error.
func (l luck) failsBothWays(m matchers.Matcher, pattern string) {
	l.t.Helper()
	_, err := m.Match(l.env)
	l.Expect(err).To(MatchError(MatchRegexp("(?s)" + pattern)))
}

func (l luck) pods() []corev1.Pod {
	l.t.Helper()
	list, err := l.client.CoreV1().Pods("default").List(l.t.Context(), metav1.ListOptions{})
	l.Expect(err).To(Succeed())
	return list.Items
}

func (l luck) taint(name string) {
	l.t.Helper()
	node, err := l.client.CoreV1().Nodes().Get(l.t.Context(), name, metav1.GetOptions{})
	l.Expect(err).To(Succeed())
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "repair", Effect: corev1.TaintEffectNoExecute})
	l.must(l.client.CoreV1().Nodes().Update(l.t.Context(), node, metav1.UpdateOptions{}))
}

func solo() *matchers.PodsMatcher { return matchers.HavePods("pod/solo") }
func web() *matchers.PodsMatcher  { return matchers.HavePods("deployment/web") }

func TestEveryOutcome(t *testing.T) {
	t.Parallel()
	luckOn(t, harness.Options{}, map[string]func(luck){
		"a symmetric test costs no replay":           testSymmetry,
		"a tie fails, and leaves the clusters be":    testTie,
		"NotTo needs every outcome":                  testNegation,
		"a drain is judged on every outcome":         testDrain,
		"an earlier drain counts":                    testEarlierDrain,
		"a later verdict still finds a rare outcome": testLaterVerdict,
		"an update is replayed":                      testUpdate,
		"what a client's Pods chose is searched":     testClientsPods,
		"any Pod stands in for a generated one":      testStandIn,
		"owners and generated names carry over":      testOwners,
		"another answer is no pass":                  testAnotherAnswer,
		"a write that cannot be replayed is no pass": testUnreplayable,
	})
}

func testSymmetry(l luck) {
	l.do(harness.Apply(fixtures+"web.yaml"), harness.Scale("deployment/web", 3))
	l.proves(web().Running(3), 1)
	l.Expect(l.env).NotTo(web().Running(2))
	l.Expect(l.env.Outcomes()).To(Equal(result.Outcomes{Count: 1, Complete: true}))
}

func testTie(l luck) {
	l.do(harness.Apply(fixtures+"pod.yaml"), harness.Settle())
	before := l.pods()
	l.Expect(before[0].Spec.NodeName).To(Equal("worker-1"))
	l.failsBothWays(solo().NotOn("worker-3"), "This happens when solo went to worker-3")
	l.Expect(l.pods()).To(Equal(before))

	pod := scenario.PodSet{Ref: scenario.Ref{Kind: "pod", Name: "solo"}}
	elsewhere := &scenario.ExpectPods{Pods: pod, NotNodes: &scenario.NodeSet{Names: []string{"worker-2"}}}
	taken, err := l.env.Step(l.t.Context(), scenario.Step{Expect: []scenario.Expectation{elsewhere}})
	l.Expect(err).To(Succeed())
	l.Expect(taken.Checks[0].Mismatches).To(ConsistOf(HaveField("Tie", true)))
}

func testNegation(l luck) {
	l.do(harness.Apply(fixtures+"web.yaml"), harness.Taint("node/worker-3", "repair:NoExecute"))
	l.failsBothWays(web().Evicted(1), "evicted")
	l.failsBothWays(web().Evicted(0), "evicted.*went to worker-3")
	l.Expect(l.env).NotTo(web().Evicted(2))
	l.Expect(l.env.Outcomes().Count).To(BeNumerically(">", 1))
}

func testDrain(l luck) {
	l.do(harness.Apply(fixtures+"web.yaml", fixtures+"budget.yaml"))
	l.Expect(l.env.Do(l.t.Context(), harness.Drain("worker-3"))).To(MatchError(MatchRegexp("(?s)blocked by.*went to worker-3")))
	l.Expect(l.env.Reset(l.t.Context())).To(Succeed())

	l.do(harness.Apply(fixtures+"web.yaml", fixtures+"budget.yaml"))
	l.must(l.env.After(l.t.Context(), harness.Drain("worker-1")))
	l.failsBothWays(matchers.HaveBlockedDrain("worker-1"), "the drain completed")
}

func testEarlierDrain(l luck) {
	l.do(harness.Apply(fixtures+"web.yaml", fixtures+"budget.yaml"))
	l.must(l.env.After(l.t.Context(), harness.Drain("worker-3")))
	l.do(harness.Uncordon("worker-3"))
	l.failsBothWays(web().Running(2), "drain: node/worker-3.*blocked by")
}

// The runs of the first verdicts are remembered, and must hide nothing from the last.
func testLaterVerdict(l luck) {
	l.do(harness.Apply(fixtures+"pod.yaml", fixtures+"web.yaml"), harness.Cordon("worker-3"), harness.Scale("deployment/web", 0))
	l.do(harness.Scale("deployment/web", 1), harness.Settle())
	l.Expect(l.env).To(web().NotOn("worker-3"))
	first := l.env.Outcomes()
	l.Expect(first.Count).To(BeNumerically(">", 2))
	l.proves(web().NotOn("worker-3"), first.Count)
	l.failsBothWays(solo().NotOn("worker-2"), "This happens when solo went to worker-2")
}

// Only the write names worker-3, and it comes with a resourceVersion and a UID.
func testUpdate(l luck) {
	l.do(harness.Apply(fixtures + "web.yaml"))
	l.taint("worker-3")
	l.failsBothWays(web().Evicted(0), "evicted.*went to worker-3")
	l.Expect(l.env).To(web().Running(2).NotOn("worker-3"))
	l.Expect(l.env.Outcomes().Complete).To(BeTrue())
}

func testClientsPods(l luck) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "pause"}}}}
	pod.Name = "solo"
	l.must(l.client.CoreV1().Pods("default").Create(l.t.Context(), pod, metav1.CreateOptions{}))
	// The clusters run by themselves between calls.
	l.Eventually(l.pods, "1m", "50ms").Should(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
	l.proves(solo().Running(1), 2)
	l.failsBothWays(solo().On(l.pods()[0].Spec.NodeName), "This happens when solo went to")
}

func testStandIn(l luck) {
	l.do(harness.Apply(fixtures+"web.yaml"), harness.Scale("deployment/web", 3), harness.Cordon("worker-3"))
	for _, pod := range l.pods() {
		if pod.Spec.NodeName == "worker-1" {
			options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
			l.Expect(l.client.CoreV1().Pods("default").Delete(l.t.Context(), pod.Name, *options)).To(Succeed())
		}
	}
	l.Expect(l.env).To(web().Running(3).Evicted(1))
	l.Expect(l.env.Outcomes().Complete).To(BeTrue())
	l.failsBothWays(web().Where(matchers.Exactly(1), "worker-3"), `DELETE /api/v1/namespaces/default/pods/web-\S+ went to \S+ on worker-3`)
}

func testOwners(l luck) {
	ctx, maps := l.t.Context(), l.client.CoreV1().ConfigMaps("default")
	l.do(harness.Apply(fixtures + "web.yaml"))
	owner, err := l.client.AppsV1().Deployments("default").Get(ctx, "web", metav1.GetOptions{})
	l.Expect(err).To(Succeed())
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	owned := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "owned-", OwnerReferences: owners}}
	owned, err = maps.Create(ctx, owned, metav1.CreateOptions{})
	l.Expect(err).To(Succeed())
	l.must(maps.Patch(ctx, owned.Name, types.MergePatchType, []byte(`{"data":{"node":"worker-3"}}`), metav1.PatchOptions{}))
	l.proves(matchers.HaveObject("cm/"+owned.Name, `{"data":{"node":"worker-3"}}`), 2)
}

func testAnotherAnswer(l luck) {
	l.do(harness.Apply(fixtures+"pod.yaml", fixtures+"settings.yaml"), harness.Taint("node/worker-3", "repair:NoExecute"))
	label := []byte(`{"metadata":{"labels":{"seen":"yes"}}}`)
	l.must(l.client.CoreV1().Pods("default").Patch(l.t.Context(), "solo", types.MergePatchType, label, metav1.PatchOptions{}))
	l.failsBothWays(solo().Running(1), "PATCH /api/v1/namespaces/default/pods/solo cannot be replayed.*200 OK here, and 404.*Options.Outcomes")
	l.failsBothWays(solo().Running(2), "fails NotTo as well.*cannot be replayed")
}

// writeWithToken makes a write that no other cluster would take.
func (l luck) writeWithToken() {
	l.t.Helper()
	ctx, config := l.t.Context(), l.env.Clusters()[0].RESTConfig()
	accounts := l.client.CoreV1().ServiceAccounts("default")
	token, err := accounts.CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	l.Expect(err).To(Succeed())
	l.must(l.client.RbacV1().RoleBindings("default").Create(ctx, &rbacv1.RoleBinding{
		Name: "edit", RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: "default"}},
	}, metav1.CreateOptions{}))
	// An action waits until the binding is in force.
	l.do(harness.Label("namespace/default", "bound=yes"))
	config.BearerToken = token.Status.Token
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}
	l.must(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default").Create(ctx, settings, metav1.CreateOptions{}))
}

func testUnreplayable(l luck) {
	l.do(harness.Apply(fixtures + "pod.yaml"))
	l.writeWithToken()
	l.proves(solo().Running(1), 1)
	l.failsBothWays(solo().NotOn("worker-3"), "POST /api/v1/namespaces/default/configmaps cannot be replayed: its token")
}

func TestOneOutcome(t *testing.T) {
	t.Parallel()
	luckOn(t, harness.Options{Outcomes: 1}, map[string]func(luck){"is a sample of the environment's own clusters": func(l luck) {
		l.do(harness.Apply(fixtures + "pod.yaml"))
		l.writeWithToken()
		l.Expect(l.env).To(solo().NotOn("worker-3"))
		l.Expect(l.env.Outcomes()).To(Equal(result.Outcomes{Count: 1}))
	}})
}

func TestExhaustive(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	runner, err := harness.NewRunner(harness.Options{Outcomes: 1, Exhaustive: true})
	g.Expect(err).To(Succeed())
	defer func() { g.Expect(runner.Close()).To(Succeed()) }()
	env, giveBack, err := runner.Lend(ctx, topologies.Flat(3))
	g.Expect(err).To(Succeed())
	l := luck{WithT: g, t: t, env: env}
	l.do(harness.Apply(fixtures + "pod.yaml"))
	l.proves(solo().Running(1), 1)
	l.failsBothWays(solo().NotOn("worker-3"), "Options.Exhaustive")
	l.failsBothWays(solo().Running(2).NotOn("worker-3"), "fails NotTo as well: .*Options.Exhaustive")
	giveBack()

	scenarios, err := scenario.Parse("testdata/lucky.yaml", []byte(`{apiVersion: landfall.test/v1, kind: Scenario, name: lucky,
  topology: {nodes: [{name: a}, {name: b}]},
  steps: [{apply: fixtures/pod.yaml, expect: [{pods: pod/solo, notNodes: [b]}]}]}`), scenario.Options{})
	g.Expect(err).To(Succeed())
	run, err := runner.Run(ctx, scenarios, harness.RunOptions{Keep: true})
	g.Expect(err).To(Succeed())
	g.Expect(run.Scenarios[0].Problem).To(HaveField("Message", ContainSubstring("there are more")))

	l.env = runner.Kept()
	defer func() { g.Expect(l.env.Close()).To(Succeed()) }()
	l.failsBothWays(solo().Running(1), "Options.Exhaustive")
}

// other is not the embedded provider, as far as the harness can tell.
type other struct{ clusters.Provider }

func TestAnotherProviderIsSearchedOnTheEmbeddedOne(t *testing.T) {
	t.Parallel()
	store, err := components.Open(components.Options{})
	NewWithT(t).Expect(err).To(Succeed())
	luckOn(t, harness.Options{Provider: other{embedded.New(store)}}, map[string]func(luck){
		"a tie":           testTie,
		"negation":        testNegation,
		"a refused write": testUnreplayable,
	})
}
