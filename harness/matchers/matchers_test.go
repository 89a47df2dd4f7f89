package matchers_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	. "github.com/landfall/landfall/harness/matchers" //nolint:revive,staticcheck // As their users write them.
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

const fixtures = "../testdata/fixtures/"

// trial puts each matcher through Gomega's To and NotTo.
type trial struct {
	*testing.T
	env *harness.Environment
}

func start(t *testing.T, topology clusters.Topology) trial {
	t.Helper()
	return startWith(t, topology, harness.Options{})
}

func startWith(t *testing.T, topology clusters.Topology, options harness.Options) trial {
	t.Helper()
	env, err := harness.Start(t.Context(), topology, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = env.Close() })
	return trial{t, env}
}

func (t trial) run(name string, test func(trial)) {
	t.Run(name, func(inner *testing.T) {
		if err := t.env.Reset(inner.Context()); err != nil {
			inner.Fatal(err)
		}
		test(trial{inner, t.env})
	})
}

func (t trial) after(action harness.Action) {
	t.Helper()
	if _, err := t.env.After(t.Context(), action); err != nil {
		t.Fatal(err)
	}
}

// failures returns what To and NotTo say, each empty if it passed.
func (t trial) failures(m Matcher) (to, notTo string) {
	gomega.NewGomega(func(message string, _ ...int) { to = message }).Expect(t.env).To(m)
	gomega.NewGomega(func(message string, _ ...int) { notTo = message }).Expect(t.env).NotTo(m)
	return to, notTo
}

func (t trial) holds(m Matcher) {
	t.Helper()
	if to, notTo := t.failures(m); to != "" || notTo == "" {
		t.Errorf("want it to hold\nTo: %s\nNotTo: %s", to, notTo)
	}
}

func (t trial) fails(m Matcher, pattern string, negatable bool) {
	t.Helper()
	if to, notTo := t.failures(m); !regexp.MustCompile("(?s)"+pattern).MatchString(to) || (notTo == "") != negatable {
		t.Errorf("want a failure that matches %q, on which NotTo passes: %t\nTo: %s\nNotTo: %s", pattern, negatable, to, notTo)
	}
}

func (t trial) isFalse(m Matcher, pattern string) {
	t.Helper()
	t.fails(m, pattern, true)
}

func (t trial) failsBothWays(m Matcher, pattern string) {
	t.Helper()
	t.fails(m, pattern, false)
}

func web() *PodsMatcher { return HavePods("deployment/web") }

func TestOneCluster(t *testing.T) {
	topology, err := scenario.LoadTopology(fixtures + "nodes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	all := start(t, topology)
	all.run("placement", testPlacement)
	all.run("pending", testPending)
	all.run("admission", testAdmission)
	all.run("mistakes", testMistakes)
}

func testPlacement(t trial) {
	t.after(harness.Apply(fixtures+"on-ssd.yaml", fixtures+"pinned.yaml", fixtures+"budget.yaml"))
	t.holds(web().Running(2).Pending(0).Evicted(0).On("disk=ssd").NotOn("b").Eligible("a").PerNode(map[string]int{"a": 2}).
		Where(AtLeast(1), "a").Where(AtMost(0), "b").SpreadBy("disk", MaxPerDomain(2), MaxSkew(2), Domains(Between(1, 1))).
		With("app=cache", "disk").Rollout(result.RolloutComplete))
	t.isFalse(web().Running(3), `matchers_test.go:\d+: pods: deployment/web.*running.*expected: 3.*actual: +2.*Node`)
	t.isFalse(web().Pending(1), "pending.*expected: 1")
	t.isFalse(web().Evicted(1), "evicted.*expected: 1")
	t.isFalse(web().CannotStart(1), "cannotStart.*expected: 1")
	t.failsBothWays(web().On("b"), `every Pod on \[b\]`)
	t.failsBothWays(web().NotOn("disk=ssd"), "no Pod on nodes with disk=ssd")
	t.failsBothWays(web().Eligible("a", "b"), "eligible.*missing: b")
	t.failsBothWays(web().PerNode(map[string]int{"a": 1, "b": 1}), "a has 2, not 1")
	t.failsBothWays(web().Where(Exactly(1), "b"), "where.*0 of 2")
	t.failsBothWays(web().SpreadBy("disk", MaxPerDomain(1)), "at most 1 in a domain")
	t.failsBothWays(web().SpreadBy("disk", MaxSkew(1)), "a skew of at most 1")
	t.failsBothWays(web().SpreadBy("disk", Domains(Exactly(2))), "expected: by disk, .*2")
	t.failsBothWays(web().ApartFrom("deployment/cache", "disk"), "no Pod shares its disk")
	t.failsBothWays(web().Rollout(result.RolloutStuck), "rollout.*actual: +complete")
	t.failsBothWays(web().Refused("quota"), "no Pod is refused")
	t.failsBothWays(HavePods("deployment/wbe").Running(2), "deployment/wbe does not exist")
	t.failsBothWays(All(web().Running(3), HavePods("app=wbe")), "expected: 3.*no Pod or Pod template")

	t.after(harness.Patch("deployment/cache", `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":"b"}}}}}`))
	t.holds(web().ApartFrom("deployment/cache", "disk"))
	t.failsBothWays(web().With("deployment/cache", "disk"), "every Pod shares its disk")
	t.holds(HavePods("deployment/cache").Evicted(1))

	t.after(harness.Drain("a"))
	t.failsBothWays(web().Running(3), "blocked by")
	t.holds(HaveBlockedDrain("a"))
	t.holds(web().Running(2))
	t.after(harness.Drain("node/b"))
	t.isFalse(HaveBlockedDrain("b"), "the drain completed")
}

func testPending(t trial) {
	t.after(harness.Apply(fixtures + "pod.yaml"))
	for _, node := range []string{"a", "b"} {
		t.failsBothWays(HavePods("pod/solo").On(node), "tie")
	}
	t.after(harness.Taint("node/a", "repair:NoSchedule"))
	t.after(harness.Apply(fixtures + "on-ssd.yaml"))
	t.holds(web().Running(0).Pending(2).Because(result.CauseTaint, "a").Because(result.CauseNodeAffinity).Message("untolerated"))
	t.failsBothWays(web().Running(0).Because(result.CauseResources), "because.*expected: resources")
	t.failsBothWays(web().Running(0).Because(result.CauseTaint, "b"), `taint rules out \[b\]`)
	t.failsBothWays(web().Running(0).Message("Insufficient"), "message.*Insufficient")
	// It is true that none runs, so the Pending Pods that it does not mention are no ground for NotTo.
	t.failsBothWays(web().Running(0), "pending is not given")
}

func testAdmission(t trial) {
	t.after(harness.Apply(fixtures + "only-alice.yaml"))
	t.after(harness.Apply(fixtures+"settings.yaml", fixtures+"pod.yaml").As("bob"))
	t.failsBothWays(HaveAdmitted("pod/solo"), "no admission expectation of the step names it")
	denied := func() *AdmissionMatcher { return HaveDenied("cm/settings") }
	t.holds(All(HaveAdmitted("pod/solo"), denied().ByPolicy("only-alice").ByRule("everywhere").Message("bob may not")))
	t.isFalse(HaveAdmitted("cm/settings"), "actual: +denied")
	t.isFalse(HaveFoundInvalid("cm/settings"), "actual: +denied")
	t.isFalse(HaveDenied("pod/solo"), "actual: +admitted")
	t.failsBothWays(denied().ByPolicy("only-bob"), "no policy named only-bob")
	t.failsBothWays(denied().ByRule("here"), "denied by rule here")
	t.failsBothWays(denied().Message("too large"), "too large")
	t.failsBothWays(HaveAdmitted("pod/solo").Warning("deprecated"), "no warning")
	t.failsBothWays(HaveDenied("pod/sol"), "this step sent none")

	t.holds(LackObject("cm/settings"))
	t.isFalse(LackObject("pod/solo"), "it exists")
	t.failsBothWays(LackObject("cm/setings"), "it never existed")
	t.holds(HaveObject("pod/solo", `{"status":{"phase":"Running"}}`))
	t.failsBothWays(HaveObject("pod/solo", `{"status":{"phase":"Runing"}}`), "status.phase")

	t.after(harness.Patch("pod/solo", `{"spec":{"restartPolicy":"Never"}}`))
	t.failsBothWays(HaveDenied("pod/solo"), "proves nothing about a policy")
	t.holds(HaveFoundInvalid("pod/solo"))
}

func testMistakes(t trial) {
	t.after(harness.Apply(fixtures + "web.yaml"))
	t.failsBothWays(web().NotOn("c"), `matchers_test.go:\d+: notNodes: no node is named "c"`)
	t.failsBothWays(web().NotOn("disk=ssdd"), `did you mean "ssd"`)
	t.failsBothWays(web().NotOn(), "asserts nothing")
	t.failsBothWays(web().On("disk in (ssd"), "not a label selector")
	t.failsBothWays(web().SpreadBy("disk"), "asserts nothing")
	t.failsBothWays(web().Because("taints"), `did you mean "taint"`)
	t.failsBothWays(web().Message("("), "missing closing")
	t.failsBothWays(web().Running(3).Running(2), "Running is given twice")
	t.failsBothWays(HaveDenied("deployment/web").ByPolicy(""), "ByPolicy is empty")
	t.failsBothWays(HavePods("web"), "not a reference")
	t.failsBothWays(HavePods("deploymint/web"), "serves no kind")
	t.failsBothWays(HaveObject("deployment/web", "{}"), "asserts nothing")
	t.failsBothWays(HavePropagated("deployment/web").To(), "no members")
	t.failsBothWays(InCluster("east", web()), "no members")
	t.failsBothWays(All(), "no expectation")
	t.holds(Meet(&scenario.ExpectPods{Pods: scenario.PodSet{Ref: scenario.Ref{Kind: "deploy", Name: "web"}}, Running: new(AtMost(2))}))
	t.after(harness.Settle())
	t.failsBothWays(HaveAdmitted("deployment/web"), "the step sends no request")

	if _, err := web().Match("deployment/web"); err == nil {
		t.Error("a matcher took a string for an environment")
	}
	if err := Check(t.Context(), t.env, web().Running(3)); !regexp.MustCompile("expected: 3").MatchString(fmt.Sprint(err)) {
		t.Errorf("Check gives %v", err)
	}
}

func TestFleet(test *testing.T) {
	topology := topologies.Fleet(1)
	topology.Members = topology.Members[1:]
	topology.Members[1].Labels["env"] = "prod"
	t := start(test, topology)
	propagated := func() *PropagationMatcher { return HavePropagated("deployment/web") }
	t.after(harness.Apply("testdata/split.yaml", fixtures+"web.yaml", fixtures+"settings.yaml"))
	t.holds(propagated().To("west", "south").Replicas(map[string]int{"west": 1, "south": 1}).SpreadBy("region", Domains(Exactly(2))).ByPolicy("prod"))
	t.holds(HavePropagated("cm/settings").To().Avoiding("west"))
	t.holds(InCluster("west", web().Running(1)))
	t.holds(HaveCaptured("propagationpolicy/prod", "deployment/web"))
	t.isFalse(propagated().To("west"), "clusters.*south: 1")
	t.isFalse(propagated().Avoiding("south"), "no copy in south")
	t.isFalse(propagated().Replicas(map[string]int{"west": 2}), "replicas.*west: 2")
	t.isFalse(InCluster("west", web().Running(2)), "in west")
	t.failsBothWays(propagated().SpreadBy("region", Domains(Exactly(1))), "spread")
	t.failsBothWays(propagated().ByPolicy("prd"), "no policy named prd")
	t.failsBothWays(propagated().Message("insufficient"), "no message")
	t.failsBothWays(propagated().Avoiding("east"), `no member is named "east"`)
	t.failsBothWays(propagated(), "asserts nothing")
	t.failsBothWays(HavePropagated("deployment/wbe").To(), "never existed")
	t.failsBothWays(HaveCaptured("propagationpolicy/prod"), "deployment/web")

	t.after(harness.Scale("deployment/web", 3))
	t.failsBothWays(propagated().Replicas(map[string]int{"west": 2, "south": 1}), "replicas")
	t.failsBothWays(propagated().Replicas(map[string]int{"west": 1, "south": 2}), "replicas")
}

func TestReports(test *testing.T) {
	t := start(test, clusters.Topology{Kyverno: &clusters.Kyverno{}})
	t.after(harness.Apply("testdata/audit.yaml", fixtures+"settings.yaml"))
	t.holds(HaveReported("cm/settings", "owned", "fail"))
	t.failsBothWays(HaveReported("cm/settings", "owned", "pass"), "fail from owned")
}
