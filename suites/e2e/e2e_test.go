// Package e2e_test tests placement in the style of sigs.k8s.io/e2e-framework.
package e2e_test

import (
	"context"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/e2e"
	"github.com/landfall/landfall/harness/matchers"
	"github.com/landfall/landfall/harness/result"
)

var (
	cluster = e2e.NewCluster(topologies.Flat(1), harness.Options{})
	testenv = env.New()
)

func TestMain(m *testing.M) {
	testenv.Setup(envfuncs.CreateCluster(cluster, "placement")).Finish(envfuncs.DestroyCluster("placement"))
	os.Exit(testenv.Run(m))
}

func TestZones(t *testing.T) {
	testenv.Test(t, features.New("one replica a zone").
		Setup(e2e.AsStep(cluster.Reset(topologies.ThreeZones(2)))).
		Assess("three replicas take three zones", cluster.Step(
			harness.Apply("../../fixtures/pod-affinity/one-per-zone.yaml"),
			matchers.HavePods("deployment/web").Running(3).SpreadBy(corev1.LabelTopologyZone, matchers.MaxPerDomain(1)))).
		Assess("the fourth waits", cluster.Step(
			harness.Scale("deployment/web", 4),
			matchers.HavePods("deployment/web").Running(3).Pending(1).Because(result.CausePodAntiAffinity))).
		Feature())
}

func TestLabels(t *testing.T) {
	testenv.Test(t, features.New("a node selector").
		Setup(e2e.AsStep(cluster.Reset(topologies.Flat(2)))).
		Setup(cluster.Step(harness.Apply("../../fixtures/node-affinity/selector.yaml"))).
		Assess("the Pod waits", cluster.Expect(matchers.HavePods("deployment/web").Running(0).Because(result.CauseNodeAffinity))).
		Assess("the framework's client labels a node", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			var node corev1.Node
			if err := config.Client().Resources().Get(ctx, "worker-2", "", &node); err != nil {
				t.Fatal(err)
			}
			node.Labels["disk"] = "ssd"
			if err := config.Client().Resources().Update(ctx, &node); err != nil {
				t.Fatal(err)
			}
			return ctx
		}).
		Assess("the Pod runs there", cluster.Expect(matchers.HavePods("deployment/web").On("disk=ssd"))).
		Feature())
}
