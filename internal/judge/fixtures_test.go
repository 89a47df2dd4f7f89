package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

const hostname = "kubernetes.io/hostname"

func ref(text string) scenario.Ref {
	kind, name, _ := strings.Cut(text, "/")
	return scenario.Ref{Kind: kind, Name: name}
}

func resolve(_ string, r scenario.Ref) (result.ObjectID, error) {
	for _, kind := range []string{"Deployment", "Pod", "Secret", "Gadget", "PropagationPolicy", "ClusterPropagationPolicy"} {
		if strings.EqualFold(kind, r.Kind) {
			return result.ObjectID{Kind: kind, Namespace: "default", Name: r.Name}, nil
		}
	}
	return result.ObjectID{}, fmt.Errorf("no kind %s", r.Kind)
}

func id(text string) result.ObjectID {
	resolved, _ := resolve("", ref(text))
	return resolved
}

// input has seen every object but those named typo.
func input(o *result.Observation, expect ...scenario.Expectation) judge.Input {
	in := judge.Input{
		Step: &scenario.Step{Expect: expect}, Observation: o, Referents: map[judge.Reference]judge.Referent{}, Policies: map[string]bool{},
	}
	for _, r := range judge.References(*in.Step) {
		id, err := resolve(r.Cluster, scenario.Ref{Kind: r.Kind, Name: r.Name})
		in.Referents[r] = judge.Referent{ID: id, Existed: id.Name != "typo" && id.Name != "wbe"}
		if err != nil {
			in.Referents[r] = judge.Referent{Problem: err.Error()}
		}
	}
	return in
}

func selector(text string) labels.Selector {
	parsed, err := labels.Parse(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func count(n int) *scenario.Count             { return &scenario.Count{Min: &n, Max: &n} }
func named(names ...string) *scenario.NodeSet { return &scenario.NodeSet{Names: names} }
func having(text string) *scenario.NodeSet    { return &scenario.NodeSet{Selector: selector(text)} }
func deployment(name string) scenario.PodSet  { return scenario.PodSet{Ref: ref("deployment/" + name)} }

// newNode takes a zone from the first letter of the name.
func newNode(name, disk string) result.Node {
	return result.Node{Name: name, Labels: map[string]string{hostname: name, "zone": name[:1], "disk": disk}}
}

// placed makes a Deployment's Pods from "node" or "node tied tied...", one for each decision.
func placed(app string, decisions ...string) []result.Pod {
	var pods []result.Pod
	for i, decision := range decisions {
		top := strings.Fields(decision)
		pods = append(pods, result.Pod{
			Namespace: "default", Name: fmt.Sprintf("%s-%d", app, i), Labels: map[string]string{"app": app},
			Owners: []result.ObjectID{id("deployment/" + app)}, State: result.Running, Node: top[0],
			Placement: &result.Placement{Route: result.Scheduled, Eligible: top, Tied: top[1:]},
		})
	}
	return pods
}

func with(pods []result.Pod, change func(*result.Pod)) []result.Pod {
	for i := range pods {
		change(&pods[i])
	}
	return pods
}

// cluster has the SSD nodes a1 and a2, the slow b1 and b2, the Deployment web, and these Pods in order.
func cluster(groups ...[]result.Pod) *result.Observation {
	c := result.Cluster{
		Nodes: []result.Node{newNode("a1", "ssd"), newNode("a2", "ssd"), newNode("b1", "hdd"), newNode("b2", "hdd")},
		Workloads: []result.Workload{{
			ID: id("deployment/web"), PodLabels: map[string]string{"app": "web"}, Rollout: result.RolloutComplete,
		}},
	}
	for _, pods := range groups {
		for _, p := range pods {
			if p.Placement != nil {
				p.Placement.Order = len(c.Pods)
			}
			c.Pods = append(c.Pods, p)
		}
	}
	return &result.Observation{Clusters: []result.Cluster{c}}
}

func changed(o *result.Observation, change func(*result.Cluster)) *result.Observation {
	change(&o.Clusters[0])
	return o
}

// verify compares a verdict with want: the fields that fail,
// and then, after " | ", some text of the failure.
func verify(t *testing.T, o *result.Observation, e scenario.Expectation, want string) {
	t.Helper()
	check, err := judge.Expectation(input(o, e), e)
	if err != nil {
		t.Fatal(err)
	}
	var fields []string
	for _, m := range check.Mismatches {
		if m.Expected == "" || m.Actual == "" {
			t.Errorf("a mismatch does not explain itself: %+v", m)
		}
		fields = append(fields, m.Field)
		t.Logf("%s: expected %s; actual %s; why %s", m.Field, m.Expected, m.Actual, m.Why)
	}
	wantFields, text, _ := strings.Cut(want, " | ")
	if got := strings.Join(fields, " "); got != wantFields {
		t.Errorf("failed fields are %q, want %q", got, wantFields)
	}
	if !strings.Contains(fmt.Sprint(check.Mismatches), text) {
		t.Errorf("the failure does not say %q", text)
	}
}
