package trust_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
	suite "github.com/landfall/landfall/internal/run"
)

var (
	chanceSeeds = flag.Int("chance.seeds", 200, "generated scenarios in the long form of the test of the search")
	chanceRuns  = flag.Int("chance.runs", 30, "unsteered runs of each")
)

// chancyScenario is small enough to search whole, and leaves much to chance.
func chancyScenario(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: landfall.test/v1\nkind: Scenario\nname: seed-%d\ntopology:\n  nodes:\n", seed)
	nodes := 2 + random.IntN(3)
	for i := range nodes {
		fmt.Fprintf(&text, "    - {name: n%d, labels: {topology.kubernetes.io/zone: %s}, capacity: {cpu: %s}}\n", i, pick("a", "b"), pick("4", "4", "2"))
	}
	text.WriteString("steps:\n  - apply:\n      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}\n")
	text.WriteString(pick("",
		"      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 3}}}\n",
		"      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: w0}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: w0}}}}\n"))
	var workloads []string
	add := func(class string) {
		name, kind := fmt.Sprint("w", len(workloads)), pick("Deployment", "Deployment", "Deployment", "StatefulSet")
		term := fmt.Sprintf("{labelSelector: {matchLabels: {app: w%d}}, topologyKey: %s",
			random.IntN(len(workloads)+1), pick("topology.kubernetes.io/zone", "kubernetes.io/hostname"))
		rule := pick("", "", "nodeSelector: {topology.kubernetes.io/zone: a},",
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+term+"}]}},",
			"affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+term+"}]}},",
			"topologySpreadConstraints: ["+term+", maxSkew: 1, whenUnsatisfiable: DoNotSchedule}],")
		fmt.Fprintf(&text, "      - {apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}}, "+
			"template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s %[5]s containers: [{name: main, image: pause, resources: {requests: {cpu: %[6]s}}}]}}}}\n",
			kind, name, 1+random.IntN(3), rule, class, pick("100m", "1", "2"))
		workloads = append(workloads, kind+"/"+name)
	}
	for range 1 + random.IntN(2) {
		add("")
	}
	for i := range 1 + random.IntN(2) {
		node, workload := fmt.Sprint("node/n", random.IntN(nodes)), pick(workloads...)
		step := pick("restart: "+workload, "drain: "+node, fmt.Sprintf("scale: {%s: %d}", workload, random.IntN(3)), "apply:",
			"taint: {"+node+`: "k=v:NoExecute"}`, fmt.Sprintf("addNodes: [{name: extra%d, labels: {topology.kubernetes.io/zone: a}}]", i),
			"apply: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 4}}}]")
		fmt.Fprintf(&text, "  - %s\n", step)
		if step == "apply:" {
			add("priorityClassName: high,")
		}
	}
	return text.String()
}

// keyOf returns a key for facts about a cluster that is the same for interchangeable nodes, and the facts in words.
func keyOf(symmetry *explore.Symmetry, seen *result.Observation, facts []clusters.Fact) (uint64, string) {
	layout := clusters.Layout{Facts: facts}
	for _, node := range seen.Clusters[0].Nodes {
		object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
		layout.Nodes = append(layout.Nodes, clusters.LayoutNode{Node: object})
	}
	var words []string
	for _, fact := range facts {
		words = append(words, fact.Node+": "+fact.What)
	}
	slices.Sort(words)
	return symmetry.Key(layout), strings.Join(words, "; ")
}

// landing is what a step came to.
func landing(symmetry *explore.Symmetry, step result.Step) (uint64, string) {
	var facts []clusters.Fact
	note := func(node, what string) { facts = append(facts, clusters.Fact{Node: node, What: what}) }
	cluster := step.Observation.Clusters[0]
	for _, node := range cluster.Nodes {
		note(node.Name, fmt.Sprint(node.Allocatable["cpu"], " CPUs ", node.Taints))
	}
	for _, pod := range cluster.Pods {
		note(pod.Node, fmt.Sprint(pod.Owners[0].Name, " ", pod.State))
	}
	for _, pod := range cluster.Evicted {
		note("", pod.Owners[0].Name+" evicted")
	}
	if drain := step.Observation.Drain; drain != nil {
		note("", fmt.Sprint(len(drain.Blocked), " blocked"))
	}
	return keyOf(symmetry, step.Observation, facts)
}

// A search that says "proved" has found whatever clusters that nothing steers can come to.
func TestTheSearchFindsEveryOutcome(t *testing.T) {
	runner, err := suite.NewRunner(engine.Options{})
	must(t, err)
	defer func() { must(t, runner.Close()) }()
	var proved, several, met atomic.Int64
	seeds, runs := sized(6, *chanceSeeds), sized(3, *chanceRuns)
	t.Run("seed", func(t *testing.T) {
		for seed := range uint64(seeds) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				text := chancyScenario(seed)
				scenarios, err := scenario.Parse("chance.yaml", []byte(text), scenario.Options{AllowNoExpectation: true})
				must(t, err)
				searched, err := runner.Run(t.Context(), scenarios, suite.Options{Every: true, PastFailures: true, Outcomes: 64})
				must(t, err)
				found, symmetry := searched.Scenarios[0], explore.NewSymmetry(scenarios...)
				if found.Problem != nil {
					t.Fatalf("%s in\n%s", found.Problem.Message, text)
				}
				if !found.Outcomes.Complete {
					return
				}
				known := make([]map[uint64]string, len(scenarios[0].Steps))
				for i := range known {
					known[i] = map[uint64]string{}
					for _, steps := range found.Runs {
						if i < len(steps) {
							key, words := landing(symmetry, steps[i])
							known[i][key] = words
						}
					}
				}
				ends := map[uint64]bool{}
				for range runs {
					for i, step := range unsteered(t, runner, scenarios[0]) {
						key, words := landing(symmetry, step)
						if _, ok := known[i][key]; !ok {
							t.Fatalf("after step %d:\n  %s\nwhich %d runs did not find:\n  %s\nin\n%s",
								i+1, words, found.Outcomes.Count, strings.Join(slices.Sorted(maps.Values(known[i])), "\n  "), text)
						}
						if i == len(known)-1 {
							ends[key] = true
						}
					}
				}
				proved.Add(1)
				met.Add(int64(len(ends)))
				if len(ends) > 1 {
					several.Add(1)
				}
			})
		}
	})
	t.Logf("%d of %d scenarios were proved and run %d times each. Those runs came to %d outcomes; %d scenarios had more than one.",
		proved.Load(), seeds, runs, met.Load(), several.Load())
	if proved.Load() < int64(seeds/2) {
		t.Error("too few scenarios were proved for this to show anything")
	}
}

func unsteered(t *testing.T, runner *suite.Runner, s *scenario.Scenario) (steps []result.Step) {
	lent, giveBack, err := runner.Lend(t.Context(), engine.Options{}.SpecOf(s))
	must(t, err)
	cluster := lent.Clusters()[0]
	for _, step := range s.Steps {
		before := len(cluster.Objects(corev1.Resource("pods")))
		taken, err := explore.Step(t.Context(), lent, step)
		if err != nil {
			t.Fatal(errors.Join(err, lent.Close()))
		}
		if miscounts(cluster, int64(before)) {
			t.Logf("a run is left out from step %d on, where its quota has missed a Pod", len(steps)+1)
			break
		}
		steps = append(steps, taken)
	}
	giveBack()
	return steps
}

// miscounts reports whether the quota controller has overwritten admission's count with one from a cache that
// lacked the newest Pod. It corrects that within five minutes, and the search leaves that race out.
func miscounts(cluster clusters.Cluster, podsBefore int64) bool {
	pods := int64(len(cluster.Objects(corev1.Resource("pods"))))
	return slices.ContainsFunc(cluster.Objects(corev1.Resource("resourcequotas")), func(quota metav1.Object) bool {
		status := quota.(*corev1.ResourceQuota).Status
		return quota.GetNamespace() == "default" && (pods > status.Used.Pods().Value() || pods > max(status.Hard.Pods().Value(), podsBefore))
	})
}
