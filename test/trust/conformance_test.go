//go:build kind

package trust_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/explore"
	suite "github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/workload"
)

var stockClusters = flag.Int("clusters", 3, "how many untouched clusters to compare with at once")

// incomparable says what a scenario needs that the untouched cluster lacks, if anything.
func incomparable(s *scenario.Scenario) string {
	topology := s.Topology
	groups := topology.Nodes
	topology.Nodes = nil
	if !reflect.DeepEqual(topology, clusters.Topology{}) {
		return "settings or add-ons"
	}
	for _, step := range s.Steps {
		switch action := step.Action.(type) {
		case scenario.AddNodes:
			groups = slices.Concat(groups, action.Nodes)
		case scenario.Wait:
			return "a timer that the quiet would outlast"
		case scenario.Apply:
			for _, object := range action.Known() {
				driver, _, _ := unstructured.NestedString(object.Object, "provisioner")
				if driver != "" && driver != "kubernetes.io/no-provisioner" || object.GetKind() == "HorizontalPodAutoscaler" {
					return "a storage driver or metrics"
				}
			}
		}
	}
	var nodes int
	for _, group := range groups {
		nodes += group.Size()
		if len(group.Capacity) > 0 || group.Labels[corev1.LabelOSStable] != "" || group.Labels[corev1.LabelArchStable] != "" {
			return "other machines"
		}
	}
	if nodes > workers {
		return "more nodes"
	}
	return ""
}

// withCapacity gives each node of a scenario what a real one has.
func withCapacity(s *scenario.Scenario, capacity map[string]string) {
	set := func(groups []clusters.NodeGroup) []clusters.NodeGroup {
		groups = slices.Clone(groups)
		for i := range groups {
			groups[i].Capacity = capacity
		}
		return groups
	}
	s.Topology.Nodes = set(s.Topology.Nodes)
	for i, step := range s.Steps {
		if add, ok := step.Action.(scenario.AddNodes); ok {
			s.Steps[i].Action = scenario.AddNodes{Nodes: set(add.Nodes)}
		}
	}
}

// visible is what can be seen of any cluster: the answers to a step, where each Pod is, and whether it is ready.
func visible(step scenario.Step, seen *result.Observation) (facts []clusters.Fact) {
	cluster := &seen.Clusters[0]
	for _, node := range cluster.Nodes {
		facts = append(facts, clusters.Fact{Node: node.Name, What: fmt.Sprint("taints ", slices.Sorted(slices.Values(node.Taints)))})
	}
	for _, pod := range cluster.Pods {
		if owner := append(slices.Clone(pod.Owners), workload.PodID(&pod))[0]; pod.State != result.Finished {
			facts = append(facts, clusters.Fact{Node: pod.Node, What: fmt.Sprint(owner.Name, " ready=", pod.Ready)})
		}
	}
	for _, request := range seen.Requests {
		if request.Verdict != result.Admitted {
			facts = append(facts, clusters.Fact{What: fmt.Sprint(request.Object.Kind, " ", request.Verdict)})
		}
	}
	if seen.Drain != nil && len(seen.Drain.Blocked) > 0 {
		facts = append(facts, clusters.Fact{What: "blocked"})
	}
	if slices.ContainsFunc(step.Expect, countsAvailable) {
		for _, w := range workload.All(cluster) {
			fewest := workload.Available([]*result.Cluster{cluster}, func(pod *result.Pod) bool { return workload.Of(pod) == w.ID })
			facts = append(facts, clusters.Fact{What: fmt.Sprint(w.ID, " available=", fewest)})
		}
	}
	return facts
}

func countsAvailable(expectation scenario.Expectation) bool {
	pods, ok := expectation.(*scenario.ExpectPods)
	return ok && pods.Available != nil
}

var errInconclusive = errors.New("the search was only sampled")

// conforms takes the steps on the untouched cluster. After each, its state must be one that the search found.
func conforms(ctx context.Context, runner *suite.Runner, on *stock, s *scenario.Scenario) error {
	searched, err := runner.Run(ctx, []*scenario.Scenario{s}, suite.Options{Every: true, PastFailures: true})
	if err != nil {
		return err
	}
	found, symmetry := searched.Scenarios[0], explore.NewSymmetry(s)
	if found.Status == result.BadInput {
		return &clusters.UnsupportedError{Reason: found.Problem.Message}
	}
	if found.Problem != nil {
		return errors.New(found.Problem.Message)
	}
	options := engine.Options{Provider: on, Timeout: 20 * time.Minute}
	e, err := engine.Start(ctx, options.SpecOf(s), options)
	if err != nil {
		return err
	}
	for i, step := range s.Steps {
		known := map[uint64]string{}
		for _, steps := range found.Runs {
			if i < len(steps) {
				key, words := keyOf(symmetry, steps[i].Observation, visible(step, steps[i].Observation))
				known[key] = words
			}
		}
		on.quiet = afterAStep
		in, err := e.Step(ctx, step)
		if err != nil {
			return err
		}
		key, words := keyOf(symmetry, in.Observation, visible(step, in.Observation))
		if _, agrees := known[key]; !agrees {
			// A controller may be sitting out a backoff.
			on.quiet = longQuiet
			if in, err = e.Observe(ctx, nil); err != nil {
				return err
			}
			key, words = keyOf(symmetry, in.Observation, visible(step, in.Observation))
		}
		if _, agrees := known[key]; !agrees {
			err = fmt.Errorf("after step %d it has\n  %s\nand Landfall has one of\n  %s",
				i+1, words, strings.Join(slices.Sorted(maps.Values(known)), "\n  "))
			if !found.Outcomes.Complete {
				err = fmt.Errorf("%w: %w", errInconclusive, err)
			}
			return err
		}
	}
	return nil
}

// Both providers run the same controllers with the same flags, so only an untouched cluster can show
// that those are wrong.
func TestConformance(t *testing.T) {
	runner, err := suite.NewRunner(engine.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, runner.Close()) })
	scenarios, texts := load(t, "../../suites/resilience", "../../suites/scheduling"), map[string]string{}
	for seed := range cmp.Or(*seeds, 100) {
		text := generate(uint64(*firstSeed+seed), true)
		parsed, err := scenario.Parse("generated.yaml", []byte(text), scenario.Options{AllowNoExpectation: true})
		must(t, err)
		scenarios, texts[parsed[0].Name] = append(scenarios, parsed[0]), text
	}
	free := make(chan *stock, *stockClusters)
	var capacity map[string]string
	for i := range *stockClusters {
		on := newStock(t, fmt.Sprint("conformance-", os.Getpid(), "-", i))
		_, err := on.Start(t.Context(), clusters.Spec{Topology: topologies.Flat(1)})
		must(t, err)
		has := on.Objects(corev1.Resource("nodes"))[0].(*corev1.Node).Status.Allocatable
		capacity = map[string]string{"cpu": has.Cpu().String(), "memory": has.Memory().String()}
		free <- on
	}
	var running sync.WaitGroup
	for _, s := range scenarios {
		on := <-free
		running.Go(func() {
			defer func() { free <- on }()
			t.Run(s.Name, func(t *testing.T) {
				if need := incomparable(s); need != "" {
					t.Skip("it needs", need)
				}
				withCapacity(s, capacity)
				err := conforms(t.Context(), runner, on, s)
				if _, unsupported := errors.AsType[*clusters.UnsupportedError](err); unsupported || errors.Is(err, errInconclusive) {
					t.Skip(err)
				}
				if err != nil {
					t.Fatalf("%v\n%s", err, texts[s.Name])
				}
				t.Log("agrees")
			})
		})
	}
	running.Wait()
}
