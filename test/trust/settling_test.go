package trust_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// randomScenario has no expectation, and no timer that could change anything later.
func randomScenario(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: landfall.test/v1\nkind: Scenario\nname: seed-%d\ntopology:\n  nodes:\n", seed)
	nodes := 2 + random.IntN(4)
	for i := range nodes {
		fmt.Fprintf(&text, "    - {name: n%d, labels: {zone: %s}, taints: [%s]}\n", i, pick("a", "b"), pick("", "", "", `"x=y:NoSchedule"`))
	}
	text.WriteString("steps:\n  - apply:\n      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}\n")
	text.WriteString(pick("", "",
		"      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 6}}}\n",
		"      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: most}, spec: {minAvailable: 2, selector: {matchLabels: {app: w0}}}}\n"))
	var workloads []string
	for i := range 1 + random.IntN(3) {
		kind, size := pick("Deployment", "Deployment", "StatefulSet", "DaemonSet"), fmt.Sprintf("replicas: %d, ", 1+random.IntN(5))
		if kind == "DaemonSet" {
			size = ""
		}
		term := fmt.Sprintf("{labelSelector: {matchLabels: {app: w%d}}, topologyKey: %s", random.IntN(i+1), pick("zone", "kubernetes.io/hostname"))
		rule := pick("", "nodeSelector: {zone: a}", "tolerations: [{operator: Exists}]", "priorityClassName: high",
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+term+"}]}}",
			"affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+term+"}]}}",
			"topologySpreadConstraints: ["+term+", maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]")
		fmt.Fprintf(&text, "      - {apiVersion: apps/v1, kind: %s, metadata: {name: w%d}, spec: {%sselector: {matchLabels: {app: w%[2]d}}, template: "+
			"{metadata: {labels: {app: w%[2]d}}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: %[4]s}}}], %[5]s}}}}\n",
			kind, i, size, pick("100m", "1", "3"), rule)
		workloads = append(workloads, fmt.Sprintf("%s/w%d", kind, i))
	}
	for i := range 1 + random.IntN(3) {
		node, workload := fmt.Sprint("node/n", random.IntN(nodes)), pick(workloads...)
		fmt.Fprintf(&text, "  - %s\n", pick("restart: "+workload, "drain: "+node, "cordon: "+node, "label: {"+node+": zone=b}",
			"taint: {"+node+`: "k=v:NoExecute"}`, fmt.Sprintf("addNodes: [{name: extra%d, labels: {zone: a}}]", i),
			"patch: {"+workload+": {spec: {template: {spec: {nodeSelector: {zone: b}}}}}}"))
	}
	return text.String()
}

// resting is all of an observation that describes a state and not a step.
func resting(t *testing.T, step result.Step) string {
	cluster := step.Observation.Clusters[0]
	cluster.Evicted, cluster.Readiness = nil, nil
	for i, workload := range cluster.Workloads {
		// A refusal quotes the name that the latest try would have had.
		cluster.Workloads[i].Refused = fmt.Sprint(workload.Refused != "")
	}
	text, err := json.MarshalIndent(cluster, "", " ")
	must(t, err)
	return string(text)
}

// Whatever the clusters still do after a step has been judged is a fault in settling.
func TestNothingChangesAfterTheVerdict(t *testing.T) {
	seeds, later := sized(6, 60), time.Duration(sized(1, 3))*time.Second
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			text := randomScenario(seed)
			scenarios, err := scenario.Parse("random.yaml", []byte(text), scenario.Options{AllowNoExpectation: true})
			must(t, err)
			// Otherwise only a step that fails would gather why nodes were ruled out.
			env, err := harness.Start(t.Context(), scenarios[0].Topology, harness.Options{Thorough: true, Outcomes: 1})
			must(t, err)
			defer func() { must(t, env.Close()) }()
			for _, step := range scenarios[0].Steps {
				first, err := env.Step(t.Context(), step)
				if err != nil {
					t.Fatalf("%v in\n%s", err, text)
				}
				second, err := env.Step(t.Context(), scenario.Step{Action: scenario.Wait{Duration: later}})
				must(t, err)
				if change := cmp.Diff(resting(t, first), resting(t, second)); change != "" {
					t.Fatalf("after %s:\n%s\nin\n%s", first.Action, change, text)
				}
			}
		})
	}
}
