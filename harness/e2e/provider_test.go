package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/e2e"
	"github.com/landfall/landfall/harness/matchers"
)

const web = "../testdata/fixtures/on-ssd.yaml"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestProviderLifeCycle(t *testing.T) {
	cluster, config, logs := e2e.NewCluster(clusters.Topology{}, harness.Options{}), envconf.New(), t.TempDir()
	_, err := cluster.Do(harness.Apply(web))(t.Context(), config)
	wantError(t, err, "not running")

	ctx, err := envfuncs.CreateClusterWithConfig(cluster, "test", "../testdata/fixtures/nodes.yaml")(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cluster.Destroy(ctx) }()
	if cluster.GetKubeconfig() != config.KubeconfigFile() || cluster.GetKubectlContext() == "" || cluster.KubernetesRestConfig() == nil {
		t.Error("the running cluster does not say how to reach it")
	}
	_, err = cluster.Create(ctx)
	wantError(t, err, "running already")
	_, err = cluster.GenerateKubeconfig("east")
	wantError(t, err, `no member "east"`)
	_, err = cluster.Reset(topologies.Fleet(1))(ctx, config)
	wantError(t, err, "cannot take this topology")
	_, err = cluster.Do(harness.Apply(web).In("nowhere"))(ctx, config)
	wantError(t, err, `"nowhere" not found`)

	cluster.Step(harness.Apply(web), matchers.HavePods("deployment/web").On("a"))(ctx, t, config)
	if _, err := envfuncs.ExportClusterLogs("test", logs)(ctx, config); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(logs, "placement.txt")); err != nil || !strings.Contains(string(text), "deployment/web") {
		t.Errorf("the export does not name the workload: %v\n%s", err, text)
	}

	if _, err := envfuncs.DestroyCluster("test")(ctx, config); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(config.KubeconfigFile()); !os.IsNotExist(err) {
		t.Errorf("the kubeconfig outlived its cluster: %v", err)
	}
}

func TestWithVersionReachesTheStore(t *testing.T) {
	_, err := e2e.NewCluster(topologies.Flat(1), harness.Options{}).WithVersion("newest").Create(t.Context())
	wantError(t, err, "newest")
}

// An assessment can only fail a real test, so this one runs itself again to see that.
func TestAssessmentsFail(t *testing.T) {
	const inner = "LANDFALL_TEST_INNER"
	if os.Getenv(inner) != "" {
		cluster := e2e.NewCluster(topologies.Flat(1), harness.Options{})
		if _, err := cluster.Create(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = cluster.Destroy(t.Context()) }()
		t.Run("step", func(t *testing.T) {
			cluster.Step(harness.Apply(web), matchers.HavePods("deployment/web").Running(2))(t.Context(), t, nil)
		})
		t.Run("expect", func(t *testing.T) { cluster.Expect(matchers.HavePods("deployment/wbe"))(t.Context(), t, nil) })
		t.Run("nothing", func(t *testing.T) { cluster.Expect()(t.Context(), t, nil) })
		return
	}
	t.Setenv(inner, "1")
	output, _ := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAssessmentsFail$").CombinedOutput()
	for _, want := range []string{
		"FAIL: TestAssessmentsFail/step", "didn't match Pod's node affinity",
		"FAIL: TestAssessmentsFail/expect", "deployment/wbe does not exist",
		"FAIL: TestAssessmentsFail/nothing", "no expectation",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
