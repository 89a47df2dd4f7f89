package record_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/record"
	"github.com/landfall/landfall/internal/scenariofile"
)

var abc = []string{"a", "b", "c"}

func pod(name string) result.ObjectID {
	return result.ObjectID{Kind: "Pod", Namespace: "default", Name: name}
}

func placed(node string, eligible []string, tied ...string) result.Pod {
	return result.Pod{
		Namespace: "default", Name: "web", State: result.Running, Node: node,
		Placement: &result.Placement{Order: 1, Route: result.Scheduled, Eligible: eligible, Tied: tied},
	}
}

func barred(p result.Pod, cause result.Cause, nodes ...string) result.Pod {
	p.Causes, p.RuledOut = append(p.Causes, cause), append(p.RuledOut, result.Exclusion{Cause: cause, Nodes: nodes})
	return p
}

func waiting() result.Pod {
	return result.Pod{Namespace: "default", Name: "web", State: result.Pending}
}

func withPods(pods ...result.Pod) *result.Observation {
	return &result.Observation{Clusters: []result.Cluster{{Nodes: []result.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Pods: pods}}}
}

func withRequests(requests ...result.Request) *result.Observation {
	seen := withPods()
	seen.Requests = requests
	return seen
}

func withSplit(split map[string]int) *result.Observation {
	var copies []result.Copy
	for _, member := range abc {
		if n, ok := split[member]; ok {
			copies = append(copies, result.Copy{Cluster: member, Replicas: &n})
		}
	}
	return &result.Observation{
		Clusters:     []result.Cluster{{}, {Name: "a"}, {Name: "b"}, {Name: "c"}},
		Propagations: []result.Propagation{{Object: pod("web"), Policy: &result.ObjectID{Name: "p"}, Copies: copies}},
	}
}

func oneLine(expectations []scenario.Expectation) string {
	_, text, _ := strings.Cut(string(scenariofile.Scenario{Steps: []scenariofile.Step{{Expect: expectations}}}.Marshal()), "expect:")
	return strings.Join(strings.Fields(text), " ")
}

const head = "apiVersion: landfall.test/v1\nkind: Scenario\nname: s\ntopology: {nodes: [{name: a}, {name: b}, {name: c}]}\n"

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	all, err := scenario.Parse("s.scenario.yaml", []byte(text), scenario.Options{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return all[0]
}

var denied = result.Request{Object: pod("web"), Verdict: result.Denied, Denials: []result.Denial{{Policy: "p", Rule: "autogen-r", Message: "no (hidden) here"}}}

func TestStep(t *testing.T) {
	for name, c := range map[string]struct {
		seen []*result.Observation
		want string
	}{
		"a clear winner": {each(withPods(placed("a", abc))), "- pods: pod/web running: 1 eligible: [a, b, c] perNode: {a: 1}"},
		"a tie widens":   {each(withPods(placed("a", abc, "b"))), "- pods: pod/web running: 1 nodes: [a, b] eligible: [a, b, c]"},
		"the eligible nodes vary": {
			each(withPods(placed("a", abc[:1])), withPods(placed("b", abc[1:2]))), "- pods: pod/web running: 1 nodes: [a, b]",
		},
		"pending in one outcome": {
			each(withPods(placed("a", abc, "b", "c")), withPods(barred(waiting(), result.CauseResources, abc...))),
			"- pods: pod/web running: {min: 0, max: 1} pending: {min: 0, max: 1}",
		},
		"pending": {each(withPods(barred(waiting(), result.CauseTaint, abc...))), "- pods: pod/web running: 0 pending: 1 because: [taint]"},
		"cannot start": {
			each(withPods(result.Pod{Namespace: "default", Name: "web", State: result.NotStarted, Node: "a"})), "- pods: pod/web running: 0 cannotStart: 1",
		},
		"a refused binding": {each(&result.Observation{Clusters: []result.Cluster{{
			Pods: []result.Pod{waiting()}, Refusals: []result.Refusal{{Object: pod("web"), Message: "it is forbidden"}},
		}}}), "- pods: pod/web running: 0 pending: 1 refused: is forbidden"},
		"denied":        {each(withRequests(denied)), "- admission: pod/web verdict: denied policy: p rule: r"},
		"a clear split": {each(withSplit(map[string]int{"a": 2, "b": 1})), "- propagation: pod/web clusters: [a, b] replicas: {a: 2, b: 1} policy: p"},
		"an odd replica": {
			each(withSplit(map[string]int{"a": 2, "b": 1}), withSplit(map[string]int{"a": 1, "b": 2})),
			"- propagation: pod/web clusters: [a, b] replicas: {a: {min: 1, max: 2}, b: {min: 1, max: 2}} policy: p",
		},
		"either member": {
			each(withSplit(map[string]int{"a": 1}), withSplit(map[string]int{"b": 1})),
			"- propagation: pod/web notClusters: [c] spread: {by: cluster, domains: 1} replicas: {a: {min: 0, max: 1}, b: {min: 0, max: 1}} policy: p",
		},
	} {
		updated, notes, err := record.Scenario(&scenario.Scenario{Steps: []scenario.Step{{}}}, evidenceOf(c.seen...))
		if err != nil || len(notes) > 0 {
			t.Fatalf("%s: %v %v", name, err, notes)
		}
		if diff := cmp.Diff(c.want, oneLine(updated.Steps[0].Expect)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func each(outcomes ...*result.Observation) []*result.Observation { return outcomes }

func evidenceOf(outcomes ...*result.Observation) (evidence record.Evidence) {
	for _, seen := range outcomes {
		evidence.Judged = append(evidence.Judged, []result.Step{{Observation: seen}})
	}
	return evidence
}

func TestASampleGivesNoPlaceThatOtherPodsDecide(t *testing.T) {
	evidence := evidenceOf(withPods(barred(placed("a", abc[:1]), result.CauseTaint, "c")))
	evidence.Wary = true
	expect, _ := record.State(&scenario.Scenario{Steps: []scenario.Step{{}}}, 0, evidence)
	if got := oneLine(expect); got != "- pods: pod/web running: 1 nodes: [a, b]" {
		t.Error(got)
	}
}

func TestWhatCannotBeRecordedIsNamed(t *testing.T) {
	stray := result.Pod{Namespace: "default", Name: "web", State: result.Unattended, Message: "no such scheduler"}
	expect, notes := record.State(&scenario.Scenario{Steps: []scenario.Step{{}}}, 0, evidenceOf(withPods(stray)))
	if len(expect) > 0 || len(notes) != 1 || !strings.Contains(notes[0].Message, "pod/web") {
		t.Error(expect, notes)
	}
}

func TestScenario(t *testing.T) {
	policy := result.Request{Object: result.ObjectID{Group: "kyverno.io", Kind: "ClusterPolicy", Name: "p"}, Verdict: result.Admitted}
	admitted := result.Request{Object: pod("web"), Verdict: result.Admitted}
	malformed := policy
	malformed.Verdict = result.Denied
	running := withPods(placed("a", abc, "b"))
	// An empty want is a refusal to update.
	for _, c := range []struct {
		expect string
		seen   *result.Observation
		want   string
	}{
		{"{pods: pod/web, running: {max: 2}}", running, "- pods: pod/web running: {max: 2}"},
		{"{pods: pod/web, running: 0, because: taint}", running, "- pods: pod/web running: 1"},
		{"{pods: pod/web, nodes: [c]}", running, "- pods: pod/web nodes: [a, b]"},
		{"{pods: pod/web, perNode: {c: 1}}", running, "- pods: pod/web nodes: [a, b]"},
		{"{pods: pod/web, where: [{nodes: [a, b], count: 2}, {nodes: [b], count: 1}]}", running, "- pods: pod/web where: [{nodes: [a, b], count: 1}, {nodes: [b], count: 0}]"},
		{"{pods: pod/web, nodes: [a]}", withPods(barred(waiting(), result.CauseTaint, abc...)), "- pods: pod/web running: 0 pending: 1 because: [taint]"},
		{"{pods: pod/wbe}", running, ""},
		{"{pods: pod/web, running: 2, apartFrom: {pods: pod/cahce, by: kubernetes.io/os}}", running, ""},
		{"{admission: pod/web, verdict: denied, policy: p, message: x}", withRequests(policy, admitted), "- admission: pod/web verdict: admitted"},
		{"{admission: pod/web, verdict: denied, message: x}", withRequests(denied), `- admission: pod/web verdict: denied message: "no"`},
		{"{admission: pod/web, verdict: denied, policy: q}", withRequests(policy, admitted), ""},
		{"{admission: pod/web, verdict: denied}", withRequests(result.Request{Object: pod("web"), Verdict: result.Invalid}), ""},
		{"{admission: pod/web, verdict: admitted}", withRequests(malformed, admitted), ""},
		{"{admission: pod/wbe, verdict: admitted}", withRequests(admitted), ""},
	} {
		s := parse(t, fmt.Sprintf("%ssteps: [{cordon: a, expect: [%s]}]", head, c.expect))
		in := judge.Input{Step: &s.Steps[0], Observation: c.seen, Referents: map[judge.Reference]judge.Referent{}}
		for _, reference := range judge.References(s.Steps[0]) {
			in.Referents[reference] = judge.Referent{ID: pod(reference.Name)}
		}
		checks, err := judge.Step(in)
		if err != nil {
			t.Fatal(err)
		}
		evidence, got := record.Evidence{Judged: [][]result.Step{{{Checks: checks, Observation: c.seen}}}}, ""
		if updated, _, err := record.Scenario(s, evidence); err == nil {
			got = oneLine(updated.Steps[0].Expect)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.expect, got, c.want)
		}
	}
}
