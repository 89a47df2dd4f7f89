package harness_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

// TestScenarios runs testdata/engine on real clusters, which one scenario leaves to the next. Where
// a line ends in "# want: PATTERN", a mismatch or a problem must be reported at that very line, and
// PATTERN must match the start of "field: actual (why)". Nothing else may be reported.
func TestScenarios(t *testing.T) {
	// Much of its time goes to real timers, such as those of namespaces and Jobs.
	t.Parallel()
	runner, err := harness.NewRunner(harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	}()
	run := func(t *testing.T, s *scenario.Scenario) result.Scenario {
		t.Helper()
		outcome, err := runner.Run(t.Context(), []*scenario.Scenario{s}, harness.RunOptions{PastFailures: true})
		if err != nil {
			t.Fatal(err)
		}
		return outcome.Scenarios[0]
	}

	for _, s := range loadTestdata(t, "engine") {
		t.Run(s.Name, func(t *testing.T) { checkWants(t, s, run(t, s)) })
	}

	t.Run("secret-values-reach-no-result", func(t *testing.T) {
		s := loadTestdata(t, "secrets.scenario.yaml")[0]
		outcome := run(t, s)
		checkWants(t, s, outcome)
		stored, err := json.Marshal(outcome)
		if err != nil {
			t.Fatal(err)
		}
		// Every value starts with "hush-h", which is aHVzaC1o in base64.
		if leak := regexp.MustCompile(`.{0,80}(hush-h|aHVzaC1o).{0,20}`).FindString(string(stored) + reports.Failures(outcome)); leak != "" {
			t.Errorf("the result has a Secret's value: %s", leak)
		}
	})

	t.Run("an-unknown-feature-gate-is-bad-input", func(t *testing.T) {
		s := loadTestdata(t, "secrets.scenario.yaml")[0]
		s.Topology.Kubernetes.FeatureGates = map[string]bool{"NoSuchGate": true}
		if outcome := run(t, s); outcome.Status != result.BadInput || !strings.Contains(outcome.Problem.Message, "NoSuchGate") {
			t.Errorf("status %s, want bad input that names the gate:\n%s", outcome.Status, reports.Failures(outcome))
		}
	})
}

func loadTestdata(t *testing.T, path string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Load([]string{"testdata/" + path}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

// wantsOf reads the patterns of one scenario, by line.
func wantsOf(t *testing.T, s *scenario.Scenario) map[int][]string {
	t.Helper()
	text, err := os.ReadFile(s.Source.File)
	if err != nil {
		t.Fatal(err)
	}
	wants := map[int][]string{}
	for i, line := range strings.Split(string(text), "\n")[s.Source.Line-1:] {
		if line == "---" {
			break
		}
		wants[s.Source.Line+i] = strings.Split(line, " # want: ")[1:]
	}
	return wants
}

func checkWants(t *testing.T, s *scenario.Scenario, outcome result.Scenario) {
	t.Helper()
	wants, status := wantsOf(t, s), result.Passed
	reported := func(at result.Position, text string) {
		i := slices.IndexFunc(wants[at.Line], func(want string) bool { return regexp.MustCompile("(?s)^" + want).MatchString(text) })
		if i < 0 || at.File != s.Source.File {
			t.Errorf("%s: unexpected %s", at, text)
			return
		}
		wants[at.Line] = slices.Delete(wants[at.Line], i, i+1)
	}
	for _, step := range outcome.Steps {
		for _, check := range step.Checks {
			for _, m := range check.Mismatches {
				status = result.Failed
				reported(m.Source, fmt.Sprintf("%s: %s (%s)", m.Field, m.Actual, m.Why))
			}
		}
	}
	if problem := outcome.Problem; problem != nil {
		reported(problem.Source, fmt.Sprintf("%s: %s", outcome.Status, problem.Message))
	} else if outcome.Status != status {
		t.Errorf("status %s, want %s", outcome.Status, status)
	}
	for line, missing := range wants {
		for _, want := range missing {
			t.Errorf("%s:%d: nothing was reported that matches %s", s.Source.File, line, want)
		}
	}
}

// TestResetLeavesNoTrace compares all that the API serves, and then shows that no program
// remembers anything either: the scenario starts by doing what its later steps forbid.
func TestResetLeavesNoTrace(t *testing.T) {
	t.Parallel()
	s := loadTestdata(t, "litter.scenario.yaml")[0]
	env, err := harness.Start(t.Context(), s.Topology, harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = env.Close() }()
	fresh := everythingServed(t, env)
	for range 2 {
		for _, step := range s.Steps {
			taken, err := env.Step(t.Context(), step)
			if err != nil || taken.Failed() {
				t.Fatalf("%s: %v\n%s", step.Source, err, reports.Failures(result.Scenario{Status: result.Failed, Steps: []result.Step{taken}}))
			}
		}
		if err := env.Reset(t.Context()); err != nil {
			t.Fatal(err)
		}
		if difference := cmp.Diff(fresh, everythingServed(t, env)); difference != "" {
			t.Fatalf("a reset cluster differs from a fresh one:\n%s", difference)
		}
	}
}

// everythingServed has each object's labels, annotations, spec and data, by its path.
func everythingServed(t *testing.T, env *harness.Environment) map[string]string {
	t.Helper()
	config, err := env.RESTConfig(clusters.ControlPlane)
	if err != nil {
		t.Fatal(err)
	}
	config.WarningHandler = rest.NoWarnings{}
	// The list of groups lags behind a removed definition, so a group that fails is passed over.
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		t.Fatal(err)
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	if err != nil {
		t.Fatal(err)
	}
	delete(resources, schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"})
	client, objects := dynamic.NewForConfigOrDie(config), map[string]string{}
	for resource := range resources {
		list, err := client.Resource(resource).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatalf("%s: %v", resource, err)
		}
		for _, item := range list.Items {
			path := resource.GroupResource().String() + "/" + item.GetNamespace() + "/" + item.GetName()
			// The canaries, by which admission is proved up to date, count upwards for good.
			if !strings.Contains(path, "kube-landfall") {
				objects[path] = fmt.Sprint(item.GetLabels(), item.GetAnnotations(), item.Object["spec"], item.Object["data"])
			}
		}
	}
	return objects
}
