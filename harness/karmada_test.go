package harness_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

func karmadaRunner(tb testing.TB) *harness.Runner {
	tb.Helper()
	runner, err := harness.NewRunner(harness.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = runner.Close() })
	return runner
}

func runOnKarmada(tb testing.TB, runner *harness.Runner, s *scenario.Scenario) result.Scenario {
	tb.Helper()
	outcome, err := runner.Run(tb.Context(), []*scenario.Scenario{s}, harness.RunOptions{PastFailures: true})
	if err != nil {
		tb.Fatal(err)
	}
	return outcome.Scenarios[0]
}

// TestKarmada reads its file as TestScenarios does, and runs all of it on one fleet.
func TestKarmada(t *testing.T) {
	runner, scenarios := karmadaRunner(t), loadTestdata(t, "karmada/expectations.scenario.yaml")
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			outcome := runOnKarmada(t, runner, s)
			checkWants(t, s, outcome)
			// The second is the first in base64.
			if stored, _ := json.Marshal(outcome); strings.Contains(string(stored), "example-login") || strings.Contains(string(stored), "ZXhhbXBsZS1sb2dpbg") {
				t.Error("the result has a Secret's value")
			}
		})
	}
	t.Run("ties", func(t *testing.T) { testKarmadaTies(t, runner) })
	t.Run("an-unknown-feature-gate-is-bad-input", func(t *testing.T) {
		s := *scenarios[0]
		s.Topology.Karmada.FeatureGates = map[string]bool{"Preemption": true}
		err := runner.Prepare(t.Context(), []*scenario.Scenario{&s})
		if refused, ok := errors.AsType[*clusters.SpecError](err); !ok || !strings.Contains(refused.Message, "PropagationPolicyPreemption") {
			t.Errorf("got %v, want bad input that lists the gates", err)
		}
	})
}

func TestKarmadaFleet(t *testing.T) {
	s := loadTestdata(t, "karmada/litter.scenario.yaml")[0]
	env, err := harness.Start(t.Context(), s.Topology, harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = env.Close() }()

	// The scenario ends with a Work that its finalizer holds for a lost member.
	t.Run("a-reset-leaves-nothing", func(t *testing.T) {
		fresh := fleetContents(env)
		for range 2 {
			for _, step := range s.Steps {
				if taken, err := env.Step(t.Context(), step); err != nil || taken.Failed() {
					t.Fatalf("%s: %v\n%s", step.Source, err, reports.Failures(result.Scenario{Status: result.Failed, Steps: []result.Step{taken}}))
				}
			}
			if err := env.Reset(t.Context()); err != nil {
				t.Fatal(err)
			}
			if difference := cmp.Diff(fresh, fleetContents(env)); difference != "" {
				t.Fatalf("a reset fleet differs from a fresh one:\n%s", difference)
			}
		}
	})

	t.Run("its-servers-need-credentials", func(t *testing.T) {
		hub := env.Clusters()[0]
		client, err := rest.HTTPClientFor(&rest.Config{Insecure: true})
		if err != nil {
			t.Fatal(err)
		}
		link, _, _ := unstructured.NestedString(hub.Objects(karmadaClusters)[0].(*unstructured.Unstructured).Object, "spec", "apiEndpoint")
		urls := []string{link + "/api/v1/secrets"}
		for _, service := range hub.Objects(schema.GroupResource{Group: "apiregistration.k8s.io", Resource: "apiservices"}) {
			if port, ok, _ := unstructured.NestedInt64(service.(*unstructured.Unstructured).Object, "spec", "service", "port"); ok {
				urls = append(urls, fmt.Sprintf("https://127.0.0.1:%d/apis/cluster.karmada.io/v1alpha1/clusters", port))
			}
		}
		if len(urls) != 2 {
			t.Fatalf("want a link and the aggregated server, got %v", urls)
		}
		for _, url := range urls {
			response, err := client.Get(url)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
				t.Errorf("%s answers a caller with no credentials with %s", url, response.Status)
			}
		}
	})
}

var karmadaClusters = schema.GroupResource{Group: "cluster.karmada.io", Resource: "clusters"}

// fleetContents has the objects that propagation touches, and all that is said of each member.
func fleetContents(env *harness.Environment) map[string]string {
	contents := map[string]string{}
	for _, cluster := range env.Clusters() {
		for resource := range strings.FieldsSeq(`namespaces pods secrets configmaps deployments.apps replicasets.apps widgets.example.com
			customresourcedefinitions.apiextensions.k8s.io clusters.cluster.karmada.io works.work.karmada.io
			resourcebindings.work.karmada.io clusterresourcebindings.work.karmada.io overridepolicies.policy.karmada.io
			propagationpolicies.policy.karmada.io clusterpropagationpolicies.policy.karmada.io`) {
			for _, object := range cluster.Objects(schema.ParseGroupResource(resource)) {
				key := strings.Join([]string{cluster.Name(), resource, object.GetNamespace(), object.GetName()}, "/")
				if strings.Contains(key, "kube-landfall") {
					continue
				}
				contents[key] = fmt.Sprint(object.GetLabels(), object.GetFinalizers())
				if resource == karmadaClusters.String() {
					content := object.(*unstructured.Unstructured).Object
					contents[key] += fmt.Sprint(content["spec"], content["status"])
				}
			}
		}
	}
	return contents
}

// everywhereScenario sends a workload to each of that many members.
func everywhereScenario(b *testing.B, members int) *scenario.Scenario {
	b.Helper()
	loaded, err := scenario.Load([]string{"testdata/karmada/everywhere.scenario.yaml"}, scenario.Options{})
	if err != nil {
		b.Fatal(err)
	}
	s := loaded[0]
	for len(s.Topology.Members) < members {
		name := fmt.Sprint("member-", len(s.Topology.Members)+1)
		s.Topology.Members = append(s.Topology.Members, clusters.Member{Name: name, Nodes: s.Topology.Members[0].Nodes})
	}
	s.Steps[0].Expect[0].(*scenario.ExpectPropagation).Spread.Domains = &scenario.Count{Min: &members, Max: &members}
	return s
}

func mustPassOnKarmada(b *testing.B, runner *harness.Runner, s *scenario.Scenario) {
	b.Helper()
	if outcome := runOnKarmada(b, runner, s); outcome.Status != result.Passed {
		b.Fatal(reports.Failures(outcome))
	}
}

// BenchmarkKarmadaFirstVerdict goes from nothing running to the verdict of one scenario.
func BenchmarkKarmadaFirstVerdict(b *testing.B) {
	for _, members := range []int{3, 10} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			s := everywhereScenario(b, members)
			for b.Loop() {
				runner := karmadaRunner(b)
				mustPassOnKarmada(b, runner, s)
				b.StopTimer()
				if err := runner.Close(); err != nil {
					b.Fatal(err)
				}
				b.StartTimer()
			}
		})
	}
}

// BenchmarkKarmadaFurtherScenario is a reset and a scenario, on three members that are running.
func BenchmarkKarmadaFurtherScenario(b *testing.B) {
	runner, s := karmadaRunner(b), everywhereScenario(b, 3)
	mustPassOnKarmada(b, runner, s)
	for b.Loop() {
		mustPassOnKarmada(b, runner, s)
	}
}
