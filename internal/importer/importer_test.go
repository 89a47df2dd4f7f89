package importer

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/reports"
)

type recorder struct {
	http.RoundTripper
	requests *[]*http.Request
}

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	*r.requests = append(*r.requests, request)
	return r.RoundTripper.RoundTrip(request)
}

// written returns the text of every file of an import, and its scenario.
func written(t *testing.T, im *Import) (string, []*scenario.Scenario) {
	t.Helper()
	g, folder := NewWithT(t), t.TempDir()
	g.Expect(im.Write(folder)).To(Succeed())
	var all strings.Builder
	g.Expect(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			all.Write(content)
		}
		return err
	})).To(Succeed())
	scenarios, err := scenario.Load([]string{folder}, scenario.Options{})
	g.Expect(err).To(Succeed())
	g.Expect(strings.ToLower(all.String())).NotTo(ContainSubstring("private"))
	return all.String(), scenarios
}

// running leaves the clusters of a scenario up until the test ends.
func running(t *testing.T, file string) (*run.Runner, *rest.Config) {
	g := NewWithT(t)
	live, err := scenario.Load([]string{file}, scenario.Options{})
	g.Expect(err).To(Succeed())
	runner, err := run.NewRunner(engine.Options{Thorough: true})
	g.Expect(err).To(Succeed())
	t.Cleanup(func() { g.Expect(runner.Close()).To(Succeed()) })
	first, err := runner.Run(t.Context(), live, run.Options{Outcomes: 1})
	g.Expect(err).To(Succeed())
	g.Expect(first.Scenarios[0].Status).To(Equal(result.Passed), "%s", reports.Failures(first.Scenarios[0]))
	env := runner.Kept()
	t.Cleanup(func() { g.Expect(env.Close()).To(Succeed()) })
	config, err := env.RESTConfig(clusters.ControlPlane)
	g.Expect(err).To(Succeed())
	return runner, config
}

func TestANearlyFullClusterCopiesExactly(t *testing.T) {
	g := NewWithT(t)
	runner, config := running(t, "testdata/full.scenario.yaml")
	im, err := Read(t.Context(), config, Options{Name: "copy"})
	g.Expect(err).To(Succeed())
	g.Expect(im.record(t.Context(), runner)).To(Succeed())
	g.Expect(im.Gaps).NotTo(ContainElement(ContainSubstring("trial run")))
	text, copies := written(t, im)
	for _, want := range []string{
		`deployment/small running: 4 [^-]*perNode: {a: 4}`, `statefulset/big running: 2 [^-]*perNode: {b: 1, c: 1}`,
		`deployment/late running: 1 pending: 1 [^-]*perNode: {d: 1}`,
	} {
		g.Expect(strings.Join(strings.Fields(text), " ")).To(MatchRegexp(want))
	}
	// From then on the scheduler decides.
	const later = `{apiVersion: landfall.test/v1, kind: Scenario, name: later, topology: {nodes: [{name: a}]}, steps: [
		{delete: [statefulset/big, deployment/late]}, {scale: {deployment/small: 0}}, {scale: {deployment/small: 3}},
		{expect: [{pods: deployment/small, spread: {by: kubernetes.io/hostname, domains: 3}}]}]}`
	more, err := scenario.Parse("later", []byte(later), scenario.Options{})
	g.Expect(err).To(Succeed())
	copies[0].Steps = append(copies[0].Steps, more[0].Steps...)
	ran, err := runner.Run(t.Context(), copies, run.Options{Outcomes: 1})
	g.Expect(err).To(Succeed())
	g.Expect(ran.Scenarios[0].Status).To(Equal(result.Passed), "%s", reports.Failures(ran.Scenarios[0]))
}

func TestImportOfARunningCluster(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	runner, config := running(t, "testdata/live.scenario.yaml")
	var requests []*http.Request
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next, &requests} })

	im, err := Read(ctx, config, Options{Name: "copy"})
	g.Expect(err).To(Succeed())
	for _, request := range requests {
		g.Expect(request.Method).To(Equal(http.MethodGet))
		g.Expect(request.URL.String()).To(And(Or(HavePrefix(config.Host+"/version"), ContainSubstring("limit=")), Not(MatchRegexp("secrets|configmaps|watch"))))
	}
	g.Expect(im.record(ctx, runner)).To(Succeed())
	text, copies := written(t, im)
	g.Expect(text).NotTo(ContainSubstring(config.Host))
	g.Expect(im.Gaps).NotTo(ContainElement(ContainSubstring("trial run")))
	g.Expect(im.Summary()).To(HavePrefix("nodes: 8 (groups: 5), workloads: 9, policies: 3"))
	g.Expect(im.renamed).To(ConsistOf("node-b-1 to node-b-2: ip-10-0-0-5, ip-10-0-0-7"))
	g.Expect(im.expectations).To(HaveLen(8))
	g.Expect(strings.Join(strings.Fields(text), " ")).To(And(
		ContainSubstring("pods: daemonset/agent running: 7"),
		ContainSubstring("kind: HorizontalPodAutoscaler"),
		ContainSubstring("pods: shop/deployment/web running: 3 pending: 1"),
		ContainSubstring("spread: {by: kubernetes.io/hostname, maxPerDomain: 1}"),
		ContainSubstring("pods: pod/pinned running: 1 eligible: [ip-10-0-0-9]"),
		ContainSubstring("pods: pod/huge running: 0 pending: 1 because: [cordoned, taint, resources]"),
		MatchRegexp(`pods: pod/anywhere running: 1 eligible: \[[^]]*\] perNode: `),
	))
	twice, err := runner.Run(ctx, copies, run.Options{Repeat: 2})
	g.Expect(err).To(Succeed())
	for _, outcome := range twice.Scenarios {
		g.Expect(outcome.Status).To(Equal(result.Passed), "%s", reports.Failures(outcome))
	}
	g.Expect(twice.Counts()).To(Equal(result.Counts{Passed: 2}))

	part, err := Read(ctx, config, Options{Name: "copy", Namespaces: []string{"shop"}})
	g.Expect(err).To(Succeed())
	g.Expect(part.workloads).To(HaveLen(2))
	_, err = Read(ctx, config, Options{Namespaces: []string{"shpo"}})
	g.Expect(err).To(MatchError(ErrNoNamespace))
}

// serve lists one item a page. A resource whose only item is a number is refused with that code.
func serve(t *testing.T, items map[string][]string) *rest.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		list, at, code := items[path.Base(r.URL.Path)], len(r.URL.Query().Get("continue")), http.StatusNotFound
		if len(list) == 0 || strings.Contains(r.URL.Path, "/proxy/") {
			w.WriteHeader(code)
			return
		}
		if _, err := fmt.Sscan(list[0], &code); err == nil {
			w.WriteHeader(code)
			return
		}
		more := strings.Repeat("x", (at+1)%len(list))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"List","metadata":{"continue":%q},"items":[%s]}`, more, list[at])
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q},%s}`, apiVersion, kind, name, fields)
}

func TestPagesRefusalsAndKyvernoRules(t *testing.T) {
	g := NewWithT(t)
	items := map[string][]string{
		"deployments": {"403"},
		"clusterpolicies": {object("kyverno.io/v1", "ClusterPolicy", "mixed", `"spec":{"rules":[
			{"name":"plain","validate":{"message":"https://private.example.com","pattern":{"metadata":{"labels":{"team":"?*"}}}}},
			{"name":"calls","context":[{"name":"x","apiCall":{"service":{"url":"https://private.example.com"}}}]},
			{"name":"injects","mutate":{"patchStrategicMerge":{"spec":{"containers":[{"env":[{"value":"PRIVATE"}]}]}}}},
			{"name":"makes","generate":{"kind":"Secret","data":{"stringData":{"key":"PRIVATE"}}}}]}`)},
	}
	for i := range 9 {
		labels := fmt.Sprintf(`{"kubernetes.io/hostname":"n%d","instance":"private-%[1]d"}`, i)
		items["nodes"] = append(items["nodes"], fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"n%d","labels":%s}}`, i, labels))
	}
	im, err := Read(t.Context(), serve(t, items), Options{Name: "copy"})
	g.Expect(err).To(Succeed())
	text, _ := written(t, im)
	g.Expect(text).To(And(ContainSubstring("count: 9"), ContainSubstring("name: plain"), ContainSubstring("kyverno: {}")))
	g.Expect(im.Gaps).To(ContainElements("could not read deployments.apps: forbidden", HavePrefix("rule calls"), HavePrefix("rule injects"), HavePrefix("rule makes")))

	folder := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(folder, topologyFile), []byte("mine"), 0o600)).To(Succeed())
	g.Expect(CheckFolder(folder)).To(MatchError(fs.ErrExist))
	g.Expect(im.Write(folder)).To(MatchError(fs.ErrExist))
	g.Expect(os.ReadFile(filepath.Join(folder, topologyFile))).To(BeEquivalentTo("mine"))
	g.Expect(filepath.Join(folder, ScenarioFile)).NotTo(BeAnExistingFile())

	for resource, code := range map[string]string{"pods": "500", "nodes": "403"} {
		_, err = Read(t.Context(), serve(t, map[string][]string{resource: {code}}), Options{})
		g.Expect(err).To(MatchError(ContainSubstring(resource)))
	}
}

func TestKarmadaControlPlane(t *testing.T) {
	g := NewWithT(t)
	im, err := Read(t.Context(), serve(t, map[string][]string{
		"clusters": {object("cluster.karmada.io/v1alpha1", "Cluster", "east", `
			"spec":{"region":"eu","apiEndpoint":"https://private.example.com","secretRef":{"name":"private"}},
			"status":{"nodeSummary":{"readyNum":2},"resourceSummary":{"allocatable":{"cpu":"7","memory":"8Gi"}}}`)},
		"clusteroverridepolicies": {object("policy.karmada.io/v1alpha1", "ClusterOverridePolicy", "tune", `"spec":{"overrideRules":[{"overriders":{
			"argsOverrider":[{"value":["PRIVATE"]}],
			"plaintext":[{"path":"/spec/replicas","value":7},{"path":"/spec/template/spec/containers/0/env/0/value","value":"PRIVATE"}]}}]}`)},
	}), Options{Name: "copy"})
	g.Expect(err).To(Succeed())
	text, copies := written(t, im)
	g.Expect(text).To(ContainSubstring("/spec/replicas"))
	g.Expect(copies[0].Topology.Members).To(Equal([]clusters.Member{{
		Name: "east", Region: "eu", Nodes: []clusters.NodeGroup{{Name: "node", Count: new(2), Capacity: map[string]string{"cpu": "3500m", "memory": "4Gi"}}},
	}}))
}
