package harness_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// TestRealInput covers what a scenario file cannot expect of its own result.
func TestRealInput(t *testing.T) {
	t.Parallel()
	runner, err := harness.NewRunner(harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = runner.Close() }()
	firstSteps := func(g *WithT, name string, steps int) result.Scenario {
		all := loadTestdata(t, "engine")
		s := all[slices.IndexFunc(all, func(s *scenario.Scenario) bool { return s.Name == name })]
		s.Steps = s.Steps[:steps]
		run, err := runner.Run(t.Context(), []*scenario.Scenario{s}, harness.RunOptions{PastFailures: true})
		g.Expect(err).To(Succeed())
		g.Expect(run.Scenarios[0].Problem).To(BeNil())
		return run.Scenarios[0]
	}
	notPlaced := func(outcome result.Scenario) string {
		return fmt.Sprint(outcome.Steps[0].Observation.Clusters[0].NotPlaced)
	}

	t.Run("assumptions and operators' resources are listed", func(t *testing.T) {
		g := NewWithT(t)
		outcome := firstSteps(g, "everything-can-be-assumed", 1)
		g.Expect(strings.Split(fmt.Sprint(outcome.Assumed), "} {")).To(HaveExactElements(
			"[{namespaces [namespace/shop]",
			"references [shop/serviceaccount/robot priorityclass/important runtimeclass/sandbox shop/secret/login shop/configmap/settings]",
			"kinds [customresourcedefinition/gateways.gateway.networking.k8s.io customresourcedefinition/databases.example.com]",
			"storageClass [storageclass/assumed-default storageclass/fast]",
			"webhooks [mutatingwebhookconfiguration/everything apiservice/v1.metrics.example.com customresourcedefinition/gadgets.example.com]",
			"readinessGates [shop/statefulset/needy]}]",
		))
		g.Expect(notPlaced(outcome)).To(MatchRegexp(`^\[{shop/database/big the controller of example.com is not running[^}]*}]$`))
	})

	t.Run("what a stuck hook holds back is listed", func(t *testing.T) {
		g := NewWithT(t)
		outcome := firstSteps(g, "a-stuck-hook-holds-back-the-release", 1)
		g.Expect(notPlaced(outcome)).To(ContainSubstring("deployment/mall Helm does not get past the hook job/migrate"))
	})

	t.Run("a made-up value reaches no result", func(t *testing.T) {
		g := NewWithT(t)
		stored, err := json.Marshal(firstSteps(g, "a-chart-is-installed-upgraded-and-deleted", 2))
		g.Expect(err).To(Succeed())
		g.Expect(string(stored)).To(ContainSubstring(`"token-(hidden)"`))
	})

	t.Run("the Go API takes charts", func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		topology := clusters.Topology{Nodes: []clusters.NodeGroup{{Name: "a"}}, Assume: []clusters.Assumption{clusters.AssumeNamespaces}}
		env, giveBack, err := runner.Lend(ctx, topology)
		g.Expect(err).To(Succeed())
		defer giveBack()
		chart := harness.Chart{Chart: "testdata/charts/shop", Set: []string{"replicas=3"}}
		g.Expect(env.After(ctx, harness.ApplyChart(chart).In("mall"))).To(matchers.HavePodsIn("mall").Running(3))
		g.Expect(matchers.Check(ctx, env, matchers.HavePods("all").Running(2))).To(MatchError(ContainSubstring("mall/deployment/shop: 3")))

		// Only the running cluster makes the chart render its webhooks.
		chart.Set = []string{"callOut=true"}
		g.Expect(env.Do(ctx, harness.ApplyChart(chart))).To(MatchError(ContainSubstring("late reaches outside the run")))
	})
}
