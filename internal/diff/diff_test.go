package diff

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

var webID = result.ObjectID{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "web"}

// web is an outcome in which two replicas run on three equal nodes, and then rest.
func web(edits ...edit) result.Scenario {
	s := result.Scenario{Name: "web", Status: result.Passed, Outcomes: result.Outcomes{Complete: true}}
	abc := []string{"a", "b", "c"}
	for range 2 {
		c := result.Cluster{Workloads: []result.Workload{{ID: webID, Desired: 2}}}
		for i, name := range abc {
			c.Nodes = append(c.Nodes, result.Node{Name: name, Labels: map[string]string{"kubernetes.io/hostname": name}})
			c.Pods = append(c.Pods, result.Pod{
				Namespace: "default", Name: "web-" + name, Owners: []result.ObjectID{webID}, State: result.Running, Node: name,
				Placement: &result.Placement{Order: i, Eligible: abc, Tied: abc[i+1:]}, RuledOut: []result.Exclusion{},
			})
		}
		c.Pods = c.Pods[:2]
		s.Steps = append(s.Steps, result.Step{Observation: &result.Observation{Clusters: []result.Cluster{c}}})
	}
	s.Steps[0].Observation.Requests = []result.Request{{Object: webID, Verdict: result.Admitted}}
	for _, change := range edits {
		change(&s)
	}
	return s
}

func explored(executions ...result.Scenario) (all []Explored) {
	for _, s := range executions {
		p := &Possible{}
		for _, steps := range append(s.Runs, s.Steps) {
			p.Add(steps)
		}
		all = append(all, Explored{s, p})
	}
	return all
}

func compareOne(before, after result.Scenario) *result.Diff {
	return Compare(explored(before), explored(after))
}

func exitCode(d *result.Diff) int { return (&result.Run{Diff: d}).ExitCode() }

// or adds another outcome.
func or(edits ...edit) edit {
	return func(s *result.Scenario) { s.Runs = append(s.Runs, web(edits...).Steps) }
}

func sampled(s *result.Scenario) { s.Outcomes.Complete = false }

var apart = cluster(func(c *result.Cluster) { c.Pods[1].Placement.Eligible = []string{"b", "c"} })

var together = cluster(func(c *result.Cluster) { c.Pods[1].Node = "a" })

func keptOff(cause result.Cause, node string) edit {
	return cluster(func(c *result.Cluster) {
		for i := range c.Pods {
			pod := &c.Pods[i]
			pod.Placement.Eligible, pod.RuledOut = without(pod.Placement.Eligible, []string{node}), []result.Exclusion{{Cause: cause, Nodes: []string{node}}}
		}
	})
}

type edit func(*result.Scenario)

func request(change func(*result.Request)) edit {
	return func(s *result.Scenario) { change(&s.Steps[0].Observation.Requests[0]) }
}

func cluster(change func(*result.Cluster)) edit {
	return func(s *result.Scenario) {
		for _, step := range s.Steps {
			change(&step.Observation.Clusters[0])
		}
	}
}

func denied(policy, message string) edit {
	return func(s *result.Scenario) {
		request(func(r *result.Request) {
			r.Verdict, r.Message, r.Denials = result.Denied, message, []result.Denial{{Policy: policy, Message: message}}
		})(s)
		cluster(func(c *result.Cluster) { c.Pods, c.Workloads = nil, nil })(s)
	}
}

func warned(warnings ...string) edit {
	return request(func(r *result.Request) { r.Warnings = warnings })
}

func mutated(value string) edit {
	return request(func(r *result.Request) { r.Mutations = []result.Mutation{{Path: "x", After: json.RawMessage(value)}} })
}

func generatedAs(name string) edit {
	return request(func(r *result.Request) { r.Object.Name, r.GenerateName, r.Verdict = name, "job-", result.Invalid })
}

func waiting(causes ...result.Cause) edit {
	return cluster(func(c *result.Cluster) {
		for i := range c.Pods {
			pod := &c.Pods[i]
			pod.State, pod.Node, pod.Placement, pod.Causes, pod.RuledOut = result.Pending, "", nil, causes, nil
			for _, cause := range causes {
				pod.RuledOut = append(pod.RuledOut, result.Exclusion{Cause: cause, Nodes: []string{"a", "b", "c"}})
			}
		}
	})
}

func preferring(node string) edit {
	return cluster(func(c *result.Cluster) {
		for i := range c.Pods {
			c.Pods[i].Node, c.Pods[i].Placement.Tied = node, nil
		}
	})
}

// divided takes east's and west's replicas.
func divided(policy string, split [2]int) edit {
	return func(s *result.Scenario) {
		copies := []result.Copy{{Cluster: "east", Replicas: &split[0]}, {Cluster: "west", Replicas: &split[1]}}
		copies = slices.DeleteFunc(copies, func(c result.Copy) bool { return *c.Replicas == 0 })
		for _, step := range s.Steps {
			step.Observation.Propagations = []result.Propagation{
				{Object: webID, Policy: &result.ObjectID{Kind: "PP", Name: policy}, Copies: copies},
				{Object: result.ObjectID{Kind: "ConfigMap", Name: "web"}, RequiredBy: []result.ObjectID{webID}, Copies: copies},
			}
		}
	}
}

func failing(field string) edit {
	return func(s *result.Scenario) {
		s.Status = result.Failed
		s.Steps[0].Checks = []result.Check{{Subject: "pods", Focus: result.Focus{Object: webID}, Mismatches: []result.Mismatch{{Field: field}}}}
	}
}

func draining(blocked bool) edit {
	return func(s *result.Scenario) {
		pod := s.Steps[1].Observation.Clusters[0].Pods[0]
		drain := &result.Drain{Node: pod.Node}
		if s.Steps[1].Observation.Drain = drain; blocked {
			drain.Blocked = []result.BlockedEviction{{Pod: result.PodID{Namespace: pod.Namespace, Name: pod.Name}}}
		}
	}
}

func reported(outcome string) edit {
	return cluster(func(c *result.Cluster) {
		c.Reports = []result.PolicyResult{{Object: workload.PodID(&c.Pods[0]), Policy: "p", Result: outcome}}
	})
}

func TestEachAspect(t *testing.T) {
	unserved := request(func(r *result.Request) { r.Verdict, r.NotServed, r.APIVersion = result.Invalid, true, "apps/v1beta1" })
	for name, c := range map[string]struct {
		before, after result.Scenario
		want          string
	}{
		"a denial, and not what follows": {web(), web(denied("p", ""), failing("running")), "breaking admission: admitted > denied by p"},
		"a denial lifted":                {web(denied("p", "")), web(), "behavior admission: denied by p > admitted"},
		"another denier":                 {web(denied("p", "")), web(denied("q", "")), "behavior admission: denied by p > denied by q"},
		"a reworded denial":              {web(denied("p", "no")), web(denied("p", "never")), ""},
		"a removed API":                  {web(), web(denied("p", ""), unserved), "breaking served: admitted > apps/v1beta1 is not served"},
		"a new warning":                  {web(warned("old")), web(warned("old", "new")), "notice warnings:  > new"},
		"a reworded warning":             {web(warned("spec.x: old")), web(warned("spec.x: new")), ""},
		"another policy's warning":       {web(warned("policy a.r: x")), web(warned("policy b.r: x")), "notice warnings: policy a.r: x > policy b.r: x"},
		"a mutation":                     {web(mutated(`"a"`)), web(mutated(`"b"`)), `behavior mutations: x: "a" > x: "b"`},
		"a mutation that adds the time":  {web(mutated(`"2026-01-01T00:00:00Z"`)), web(mutated(`"2026-01-01T00:00:07Z"`)), ""},
		"generated names":                {web(generatedAs("job-x7k2p")), web(generatedAs("job-b5q9z")), ""},
		"Pending, once for both steps":   {web(), web(waiting(result.CauseResources)), "breaking pods: 2 running > 0 running, 2 pending"},
		"another cause":                  {web(waiting(result.CauseTaint)), web(waiting(result.CausePorts)), "behavior causes: taint > ports"},
		"another preference":             {web(preferring("a")), web(preferring("b")), "behavior placement: a > b"},
		"a stuck rollout":                {web(), web(cluster(func(c *result.Cluster) { c.Workloads[0].Rollout = result.RolloutStuck })), "breaking rollout:  > stuck"},
		"an eviction": {web(), web(func(s *result.Scenario) {
			c := &s.Steps[1].Observation.Clusters[0]
			c.Evicted = c.Pods[:1]
		}), "breaking evicted: 0 evicted > 1 evicted"},
		"a blocked drain": {web(draining(false)), web(draining(true)), "breaking drain: drained > blocked"},
		"a report":        {web(reported("pass")), web(reported("fail")), "notice reports: p: pass > p: fail"},
		"another split":   {web(divided("p", [2]int{3, 1})), web(divided("p", [2]int{2, 2})), "behavior replicas: east=3, west=1 > east=2, west=2"},
		"another member":  {web(divided("p", [2]int{2, 0})), web(divided("p", [2]int{0, 2})), "behavior propagation: east=2 > west=2"},
		"another claim":   {web(divided("p", [2]int{1, 1})), web(divided("q", [2]int{1, 1})), "behavior policy: pp/p > pp/q"},
		"Karmada's tie-break": {
			web(divided("p", [2]int{1, 0}), or(divided("p", [2]int{0, 1}))), web(divided("p", [2]int{0, 1}), or(divided("p", [2]int{1, 0}))), "",
		},
		"a split left to a tie": {web(divided("p", [2]int{2, 1})), web(divided("p", [2]int{2, 1}), or(divided("p", [2]int{1, 2}))),
			"behavior replicas: east=2, west=1 > east=1..2, west=1..2"},
		"outcomes in another order": {web(or(waiting(result.CausePorts))), web(waiting(result.CausePorts), or()), ""},
		"Pending in one outcome":    {web(), web(or(waiting(result.CausePorts))), "breaking pods: 2 running > 0..2 running, 0..2 pending"},
		"Pending in one of a sample": {
			web(), web(sampled, or(waiting(result.CausePorts))), "breaking pods: 2 running > 0..2 running, 0..2 pending",
		},
		"a lost guarantee":            {web(apart), web(), "breaking guarantee: at most 1 per node > at most 2 per node"},
		"a guarantee lost in samples": {web(sampled, apart), web(sampled), "breaking guarantee: at most 1 per node > at most 2 per node"},
		"a refused request": {web(), web(cluster(func(c *result.Cluster) {
			c.Refusals = []result.Refusal{{Object: webID, Message: "no"}}
		})), "breaking pods: 2 running > 2 running, a request refused"},
		"an override": {web(), web(cluster(func(c *result.Cluster) {
			c.Mutated = []result.Mutated{{Object: webID, Mutations: []result.Mutation{{Path: "x", After: json.RawMessage("1")}}}}
		})), "behavior mutations:  > x: 1"},
		"a new guarantee":        {web(), web(apart), "behavior guarantee: at most 2 per node > at most 1 per node"},
		"a node shut":            {web(), web(keptOff(result.CauseTaint, "c")), "behavior eligible: a, b, c > a, b"},
		"a node taken":           {web(), web(keptOff(result.CausePorts, "c")), "behavior eligible: 3 of 3 nodes > 2 of 3 nodes"},
		"a further layout":       {web(), web(or(together)), "behavior placement: 1+1 by node > 1+1 by node; or 2 by node"},
		"a drain that may block": {web(draining(false)), web(draining(false), or(draining(true))), "breaking drain: drained > blocked or drained"},
		"an expectation alone":   {web(), web(failing("message")), "breaking verdict: holds > fails"},
	} {
		t.Run(name, func(t *testing.T) {
			d, got := compareOne(c.before, c.after), ""
			for _, change := range d.Changes {
				got += fmt.Sprintf("%s %s: %s > %s", change.Severity, change.Aspect, change.From, change.To)
			}
			if got != c.want || d.Compared != 1 || len(d.Notes) > 0 && c.after.Outcomes.Complete {
				t.Errorf("got %q, want %q: %+v", got, c.want, d)
			}
		})
	}
}

func TestSetAside(t *testing.T) {
	g := NewWithT(t)
	d := compareOne(web(failing("running")), web(failing("nodes")))
	g.Expect(d.AlreadyFailing).To(HaveLen(1))
	g.Expect(exitCode(d)).To(Equal(result.ExitOK))
	g.Expect(exitCode(compareOne(web(failing(result.InputField)), web(failing(result.InputField))))).To(Equal(result.ExitBadInput))
	blind := cluster(func(c *result.Cluster) { c.Pods[0].Placement = nil })
	g.Expect(exitCode(compareOne(web(), web(blind)))).To(Equal(result.ExitNoVerdict))
}

func TestWhatASampleLacksIsNoChange(t *testing.T) {
	d := compareOne(web(sampled), web(sampled, or(together)))
	NewWithT(t).Expect(d).To(And(HaveField("Changes", BeEmpty()), HaveField("Notes", HaveLen(2))))
	d = compareOne(web(sampled), web(sampled, or(waiting(result.CausePorts))))
	NewWithT(t).Expect(exitCode(d)).To(Equal(result.ExitNoVerdict))
}

func TestABrokenSideIsNeverNoChange(t *testing.T) {
	for name, broken := range map[string][]Explored{
		"errored":              explored(web(func(s *result.Scenario) { s.Status, s.Problem = result.Errored, &result.Problem{Message: "etcd died"} })),
		"failed, then errored": explored(web(func(s *result.Scenario) { s.Status, s.Problem = result.Failed, &result.Problem{} })),
		"cut short":            explored(web(func(s *result.Scenario) { s.Steps = s.Steps[:1] })),
		"unobserved":           explored(web(func(s *result.Scenario) { s.Steps[1].Observation = nil })),
		"missing":              nil,
	} {
		for _, d := range []*result.Diff{Compare(broken, explored(web())), Compare(explored(web()), broken)} {
			if exitCode(d) != result.ExitNoVerdict || d.Compared != 0 {
				t.Errorf("%s: %+v", name, d)
			}
		}
	}
}

func TestADeprecatedKindOfPolicyIsOneNote(t *testing.T) {
	policy := request(func(r *result.Request) {
		r.Object = result.ObjectID{Group: "kyverno.io", Kind: "ClusterPolicy", Name: "p"}
	})
	after := web(policy, warned("kyverno.io/v1 ClusterPolicy is deprecated"))
	d := Compare(explored(web(policy), web(policy)), explored(after, after))
	NewWithT(t).Expect(d).To(And(HaveField("Changes", BeEmpty()), HaveField("Notes", HaveLen(1))))
}

func TestAChangeInOneRepeatCounts(t *testing.T) {
	d := Compare(explored(web(), web()), explored(web(), web(warned("new"))))
	NewWithT(t).Expect(d.Changes).To(ConsistOf(HaveField("Why", "seen in 1 of 2 repeats")))
}

func TestAcceptFile(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "accepted.yaml")
	const head = "apiVersion: landfall.test/v1\nkind: AcceptedChanges\n"
	accept := func(after result.Scenario, extend bool) *result.Diff {
		d := compareOne(web(), after)
		file, err := ReadAcceptFile(path, extend)
		g.Expect(err).To(Succeed())
		if extend {
			g.Expect(file.Extend(d)).To(Succeed())
		}
		file.Apply(d, []*scenario.Scenario{{Name: "web"}})
		return d
	}
	g.Expect(os.WriteFile(path, []byte("# Ours.\r\n"+head+"changes:\r\n  - {key: \"web:gone\", reason: planned}\r\n"), 0o600)).To(Succeed())
	g.Expect(accept(web(warned("yes\nno")), true).Unaccepted()).To(BeZero())
	g.Expect(os.ReadFile(path)).To(And(ContainSubstring("# Ours."), ContainSubstring("planned"), ContainSubstring("web:1:deployment/web:warnings")))
	again := accept(web(warned("yes\nno")), false)
	g.Expect(again.Unaccepted()).To(BeZero())
	g.Expect(again.Notes).To(ConsistOf(HaveField("Message", ContainSubstring("gone did not occur"))))
	g.Expect(accept(web(warned("worse")), false).Unaccepted()).To(Equal(1))

	for text, want := range map[string]string{
		head + "changes: [{kye: x}]":         `accepted.yaml:3: unknown key "kye"`,
		head + "changes: [x]":                "expected a map",
		head + "changes: [{key: x, to: []}]": "to must be text",
		head:                                 "a list of changes",
		"kind: Scenario\nchanges: []":        "kind AcceptedChanges",
		"[]":                                 "expected a map",
	} {
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		g.Expect(ReadAcceptFile(path, true)).Error().To(MatchError(ContainSubstring(want)))
	}
}
