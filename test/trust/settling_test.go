package trust_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

var (
	firstSeed = flag.Int("seed", 0, "the first generated scenario")
	seeds     = flag.Int("seeds", 0, "how many scenarios to generate, if not 4, or 1,000 under -soak")
)

// compared leaves out Jobs, whose status a step waits for only if it has an object expectation.
var compared = []string{
	"pods", "nodes", "persistentvolumeclaims", "persistentvolumes", "resourcequotas", "replicationcontrollers", "deployments.apps",
	"replicasets.apps", "statefulsets.apps", "daemonsets.apps", "poddisruptionbudgets.policy", "resourceclaims.resource.k8s.io",
}

// resting is the stored objects, and what is refused. With retrying it leaves out the verdicts on waiting Pods.
func resting(env *harness.Environment, step result.Step, retrying bool) (map[string]string, error) {
	state := map[string]string{}
	for _, resource := range compared {
		for _, object := range env.Clusters()[0].Objects(schema.ParseGroupResource(resource)) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			if err != nil {
				return nil, err
			}
			// A requeue gives an object a new version, and nothing else.
			unstructured.RemoveNestedField(fields, "metadata", "resourceVersion")
			if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName == "" && retrying {
				unstructured.RemoveNestedField(fields, "status")
			}
			text, err := json.MarshalIndent(fields, "", " ")
			if err != nil {
				return nil, err
			}
			state[resource+"/"+object.GetNamespace()+"/"+object.GetName()] = string(text)
		}
	}
	// A refusal's message quotes the name that the latest try would have had.
	cluster := step.Observation.Clusters[0]
	for _, workload := range cluster.Workloads {
		state[workload.ID.String()] = fmt.Sprint("refused: ", workload.Refused != "")
	}
	for _, refusal := range cluster.Refusals {
		if refusal.Resource != "pods/binding" {
			state[refusal.Object.String()+" has a refusal"] = "yes"
		}
	}
	return state, nil
}

// staysAtRest takes each step, and looks again a while later.
func staysAtRest(ctx context.Context, env *harness.Environment, s *scenario.Scenario, retrying bool) error {
	// The shorter wait covers the Job controller's second, and the first nine retries of any other.
	later := time.Duration(sized(1500, 3000)) * time.Millisecond
	for i, step := range s.Steps {
		var states [2]map[string]string
		for j, next := range []scenario.Step{step, {Action: scenario.Wait{Duration: later}}} {
			taken, err := env.Step(ctx, next)
			if err != nil && strings.Contains(err.Error(), "does not exist at this step") {
				// A policy has refused what the step is about.
				return nil
			}
			if err == nil {
				states[j], err = resting(env, taken, retrying)
			}
			if err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		if change := cmp.Diff(states[0], states[1]); change != "" {
			return fmt.Errorf("after step %d:\n%s", i+1, change)
		}
	}
	return nil
}

// A timeout is a fault in settling, and so is whatever the clusters still do after a step has been judged.
func TestNothingChangesAfterTheVerdict(t *testing.T) {
	count := *seeds
	if count == 0 {
		count = sized(4, 1000)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	// They spend most of their time waiting.
	for range min(sized(2, 8), count) {
		workers.Go(func() {
			var env *harness.Environment
			for n := int(next.Add(1)); n <= count; n = int(next.Add(1)) {
				text := generate(uint64(*firstSeed+n-1), false)
				parsed, err := scenario.Parse("generated.yaml", []byte(text), scenario.Options{AllowNoExpectation: true})
				if err == nil && env == nil {
					// Otherwise only a step that fails would gather why nodes were ruled out.
					env, err = harness.Start(t.Context(), parsed[0].Topology, harness.Options{Thorough: true, Outcomes: 1})
				} else if err == nil {
					err = env.ResetTo(t.Context(), parsed[0].Topology)
				}
				if err == nil {
					// Between steps the scheduler retries refused bindings for ever, each in the way of the next.
					err = staysAtRest(t.Context(), env, parsed[0], strings.Contains(text, "pods/binding"))
				}
				if env != nil && err != nil {
					err, env = errors.Join(err, env.Close()), nil
				}
				if err != nil {
					t.Errorf("%v\nin\n%s", err, text)
				}
			}
			if env != nil {
				_ = env.Close()
			}
		})
	}
	workers.Wait()
}
