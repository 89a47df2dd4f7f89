package harness_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

// kyvernoBench runs scenarios one after the other on the same cluster.
type kyvernoBench struct{ runner *harness.Runner }

func newKyvernoBench(tb testing.TB, options harness.Options) kyvernoBench {
	tb.Helper()
	runner, err := harness.NewRunner(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = runner.Close() })
	return kyvernoBench{runner}
}

func (b kyvernoBench) run(tb testing.TB, s *scenario.Scenario) result.Scenario {
	tb.Helper()
	outcome, err := b.runner.Run(tb.Context(), []*scenario.Scenario{s}, harness.RunOptions{PastFailures: true})
	if err != nil {
		tb.Fatal(err)
	}
	return outcome.Scenarios[0]
}

func (b kyvernoBench) pass(tb testing.TB, s *scenario.Scenario) result.Scenario {
	tb.Helper()
	outcome := b.run(tb, s)
	if outcome.Status != result.Passed {
		tb.Fatalf("%s:\n%s", outcome.Status, reports.Failures(outcome))
	}
	return outcome
}

// withKyverno makes a scenario of steps in YAML's flow style. Paths start at fixtures/kyverno.
func withKyverno(tb testing.TB, steps ...string) *scenario.Scenario {
	tb.Helper()
	text := "{apiVersion: landfall.test/v1, kind: Scenario, name: test, topology: {kyverno: {}, nodes: [{name: node}]}, steps: [\n" + strings.Join(steps, ",\n") + "]}"
	scenarios, err := scenario.Parse("../fixtures/kyverno/test.yaml", []byte(text), scenario.Options{AllowOutside: true, AllowNoExpectation: true})
	if err != nil {
		tb.Fatal(err)
	}
	return scenarios[0]
}

func TestKyverno(t *testing.T) {
	t.Parallel()
	b := newKyvernoBench(t, harness.Options{})
	for _, s := range loadTestdata(t, "kyverno") {
		t.Run(s.Name, func(t *testing.T) { checkWants(t, s, b.run(t, s)) })
	}
	for _, flip := range flips {
		t.Run("no-stale-answer/"+flip.name, func(t *testing.T) { flip.check(t, b) })
	}
	t.Run("mutations", b.mutations)
	t.Run("a-denial-quotes-no-secret", b.secrets)
	t.Run("a-broken-webhook-gives-no-verdict", b.brokenWebhook)
}

func (b kyvernoBench) mutations(t *testing.T) {
	outcome := b.pass(t, withKyverno(t,
		`{apply: [objects/namespaces.yaml, objects/sized-workloads.yaml, objects/limits-only-pod.yaml, policies/require-team.yaml,
			{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}},
			{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: b}}]}`,
		`{apply: [policies/default-team.yaml, policies/to-batch-pool.yaml, objects/bare-pod.yaml, objects/web.yaml,
			{apiVersion: v1, kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, defaultRequest: {cpu: 0.1}}]}}]}`,
		`{apply: [objects/team-pod.yaml]}`,
		`{label: {deployment/web: a=b}}`,
		`{apply: [objects/web.yaml]}`,
	))
	got := map[string][]string{}
	for i, step := range outcome.Steps {
		for _, request := range step.Observation.Requests {
			for _, m := range request.Mutations {
				key := fmt.Sprint(i+1, " ", request.Object)
				got[key] = append(got[key], fmt.Sprintf("%s %s>%s", m.Path, string(m.Before), string(m.After)))
			}
		}
	}
	want := map[string][]string{
		"2 pod/bare": {`metadata.labels.team >"platform"`, `spec.nodeSelector.pool >"batch"`},
		"3 pod/owned": {
			`metadata.annotations.kubernetes.io/limit-ranger >"LimitRanger plugin set: cpu request for container main"`,
			`spec.containers[main].resources.requests.cpu >"100m"`, `spec.nodeSelector.pool >"batch"`,
		},
		"2 deployment/web": {`spec.template.metadata.labels.team >"platform"`, `spec.template.spec.nodeSelector.pool >"batch"`},
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func (b kyvernoBench) secrets(t *testing.T) {
	tattle := func(name, action string) string {
		return `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: ` + name + `}, spec: {emitWarning: true, rules: [{name: quote,
			match: {any: [{resources: {kinds: [Secret], names: [` + name + `]}}]}, validate: {failureAction: ` + action + `, deny: {},
			message: "it is {{ request.object.data.password }}, or {{ base64_decode(request.object.data.password) }}"}}]}},
			{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, stringData: {password: "hush-hush's\thush-hush: \"` + name + `\""}},
			{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, stringData: {password: "hush-hush's: hush-hush"}}`
	}
	outcome := b.run(t, withKyverno(t, `{apply: [`+tattle("denied", "Enforce")+`, `+tattle("audited", "Audit")+`],
		expect: [{report: secret/audited, policy: audited, result: pass}]}`))
	stored, err := json.Marshal(outcome)
	if err != nil {
		t.Fatal(err)
	}
	text := string(stored) + reports.Failures(outcome)
	if !strings.Contains(text, "it is (hidden)") {
		t.Errorf("the denial is missing:\n%s", reports.Failures(outcome))
	}
	if leak := regexp.MustCompile(`.{0,80}(hush-h|aHVzaC1o).{0,40}`).FindString(text); leak != "" {
		t.Errorf("the result has a Secret's value: %s", leak)
	}
}

func (b kyvernoBench) brokenWebhook(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	webhook := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: broken},
		webhooks: [{name: broken.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
		rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`, server.URL, authority)
	for _, step := range []string{
		`{apply: [` + webhook + `, objects/web.yaml], expect: [{pods: deployment/web, running: 0, refused: webhook}]}`,
		`{apply: [` + webhook + `, objects/bare-pod.yaml], expect: [{admission: pod/bare, verdict: denied}]}`,
	} {
		outcome := b.run(t, withKyverno(t, step))
		if outcome.Status != result.Errored || !strings.Contains(outcome.Problem.Message, `failed calling webhook "broken.example.com"`) {
			t.Errorf("status %s, want an error that names the webhook:\n%s", outcome.Status, reports.Failures(outcome))
		}
	}
}

// TestKyvernoGathersTheSameReports lets Kyverno's own timers run, and compares its PolicyReports
// with what was read long before. It then shows that a reset leaves nothing of all that.
func TestKyvernoGathersTheSameReports(t *testing.T) {
	t.Parallel()
	s := withKyverno(t, `{apply: [objects/web.yaml, policies/audit-team.yaml, policies/cel-warn-team.yaml, policies/quota-per-namespace.yaml,
		policies/to-batch-pool.yaml, objects/team-pod.yaml, objects/namespaces.yaml], expect: [{report: deployment/web, policy: audit-team, result: fail}]}`)
	env, err := harness.Start(t.Context(), s.Topology, harness.Options{Events: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = env.Close() }()
	fresh := everythingServed(t, env)
	step, err := env.Step(t.Context(), s.Steps[0])
	if err != nil || step.Failed() {
		t.Fatal(err, step.Checks)
	}
	read := sets.New[string]()
	for _, entry := range step.Observation.Clusters[0].Reports {
		read.Insert(fmt.Sprint([]string{entry.Object.Kind, entry.Object.Name, entry.Policy, entry.Rule, entry.Result}))
	}
	var gathered sets.Set[string]
	err = wait.PollUntilContextTimeout(t.Context(), time.Second, time.Minute, false, func(context.Context) (bool, error) {
		gathered = sets.New[string]()
		for _, resource := range []string{"policyreports", "clusterpolicyreports"} {
			var reports []struct {
				Scope   struct{ Kind, Name string }
				Results []struct{ Policy, Rule, Result string }
			}
			content, _ := json.Marshal(env.Clusters()[0].Objects(schema.GroupResource{Group: "wgpolicyk8s.io", Resource: resource}))
			if err := json.Unmarshal(content, &reports); err != nil {
				return false, err
			}
			for _, report := range reports {
				for _, entry := range report.Results {
					gathered.Insert(fmt.Sprint([]string{report.Scope.Kind, report.Scope.Name, entry.Policy, entry.Rule, entry.Result}))
				}
			}
		}
		return len(env.Clusters()[0].Objects(schema.GroupResource{Group: "reports.kyverno.io", Resource: "ephemeralreports"})) == 0 && gathered.Equal(read), nil
	})
	if err != nil {
		t.Errorf("%v: %s", err, cmp.Diff(sets.List(gathered), sets.List(read)))
	}
	if err := env.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	kept := cmpopts.IgnoreMapEntries(func(path, _ string) bool {
		return strings.HasPrefix(path, "events") || strings.Contains(path, "kube-landfall")
	})
	if difference := cmp.Diff(fresh, everythingServed(t, env), kept); difference != "" {
		t.Errorf("a reset cluster differs from a fresh one:\n%s", difference)
	}
}

// BenchmarkKyvernoFirstVerdict goes from nothing running to a denial, and back to nothing.
func BenchmarkKyvernoFirstVerdict(b *testing.B) {
	s := withKyverno(b, denialStep)
	for b.Loop() {
		bench := newKyvernoBench(b, harness.Options{})
		bench.pass(b, s)
		_ = bench.runner.Close()
	}
}

// BenchmarkKyvernoFurtherScenario is a reset, a policy and a denial.
func BenchmarkKyvernoFurtherScenario(b *testing.B) {
	bench, s := newKyvernoBench(b, harness.Options{}), withKyverno(b, denialStep)
	bench.pass(b, s)
	for b.Loop() {
		bench.pass(b, s)
	}
}

const denialStep = `{apply: [policies/require-team.yaml, objects/bare-pod.yaml], expect: [{admission: pod/bare, verdict: denied}]}`
