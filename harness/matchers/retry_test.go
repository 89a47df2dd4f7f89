package matchers_test

import (
	"flag"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
)

var rounds = flag.Int("rounds", 10, "how often the scheduler's retry is raced with Landfall's")

// A label that comes through client-go makes the scheduler retry the waiting Pods by itself, just
// as settling asks it to. Each Pod must still be placed once, with its evidence.
func TestTheSchedulersOwnRetryKeepsTheEvidence(test *testing.T) {
	// The race is in the environment's own clusters, so replays would add nothing.
	all := startWith(test, topologies.Flat(2), harness.Options{Outcomes: 1})
	client := kubernetes.NewForConfigOrDie(all.env.Clusters()[0].RESTConfig())
	for range *rounds {
		all.run("round", func(t trial) {
			t.after(harness.Apply(fixtures + "on-ssd.yaml"))
			t.after(harness.Scale("deployment/web", 12))
			label := []byte(`{"metadata":{"labels":{"disk":"ssd"}}}`)
			if _, err := client.CoreV1().Nodes().Patch(t.Context(), "worker-2", types.MergePatchType, label, metav1.PatchOptions{}); err != nil {
				t.Fatal(err)
			}
			if to, _ := t.failures(web().Running(12).Eligible("worker-2")); to != "" {
				t.Error(to)
			}
		})
	}
}
