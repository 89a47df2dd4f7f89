package reports

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
)

func TestWhatHeldHasNoFailureText(t *testing.T) {
	passed := mixedRun().Scenarios[0]
	if got := Failures(passed) + Failure(passed.Steps[0], passed.Steps[0].Checks[1]); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestEvidenceOfEachKindOfCheck(t *testing.T) {
	alone := func(placement *result.Placement) result.Cluster {
		return result.Cluster{Nodes: sixNodes(), Pods: []result.Pod{webPod("web-a", "ssd-1", placement)}}
	}
	secret := result.ObjectID{Kind: "Secret", Namespace: "default", Name: "tls"}
	for name, c := range map[string]struct {
		subject  string
		object   result.ObjectID
		cluster  result.Cluster
		requests []result.Request
		drain    *result.Drain
		want     string
	}{
		"refused Pods": {subject: "pods", object: web, cluster: result.Cluster{Workloads: []result.Workload{{ID: web, Refused: "exceeded quota"}}}, want: "refused: exceeded quota"},
		"evictions":    {subject: "pods", object: web, cluster: result.Cluster{Evicted: []result.Pod{webPod("web-a", "ssd-1", nil)}}, want: "evicted: web-a from ssd-1"},
		"no evidence":  {subject: "pods", object: web, cluster: alone(nil), want: "ssd-1"},
		"pinned":       {subject: "pods", object: web, cluster: alone(&result.Placement{Route: result.Pinned}), want: "named by the Pod"},
		"preemption": {
			subject: "pods", object: web, want: "open to preemption, but a worse choice",
			cluster: alone(&result.Placement{Route: result.Preempted, Eligible: []string{"ssd-1", "ssd-2"}}),
		},
		"drain": {
			subject: "drain", want: "default/web-a  the budget allows none",
			drain: &result.Drain{Node: "a", Blocked: []result.BlockedEviction{{Pod: result.PodID{Namespace: "default", Name: "web-a"}, Message: "the budget allows none"}}},
		},
		"policy report": {
			subject: "report", object: web, want: "limits  cpu   fail",
			cluster: result.Cluster{Reports: []result.PolicyResult{{Object: web, Policy: "limits", Rule: "cpu", Result: "fail"}}},
		},
		"API that is not served": {
			subject: "admission", object: web, want: "not served: apps/v1beta1 Deployment",
			requests: []result.Request{{Object: web, APIVersion: "apps/v1beta1", Verdict: result.Invalid, NotServed: true}},
		},
		"a Secret's values": {
			subject: "admission", object: secret, want: "/data/key changed from (hidden) to (hidden)",
			requests: []result.Request{{Object: secret, Mutations: []result.Mutation{{Path: "/data/key", Before: json.RawMessage(`"a"`), After: json.RawMessage(`"b"`)}}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := &result.Observation{Clusters: []result.Cluster{c.cluster}, Requests: c.requests, Drain: c.drain}
			check := podsCheck("a.yaml", o, result.Mismatch{Field: "field"})
			check.Subject, check.Focus.Object = c.subject+": it", c.object
			contains(t, Failure(result.Step{Observation: o}, check), c.want)
		})
	}
}

func TestATableSaysHowManyNodesItLeftOut(t *testing.T) {
	s := largeScenario(90)
	placement := s.Steps[0].Observation.Clusters[0].Pods[0].Placement
	for i := 10; i < 50; i++ {
		placement.Scores = append(placement.Scores, score(fmt.Sprintf("worker-%d", i), 0, int64(90-i)))
	}
	contains(t, Failures(s), "worker-7 ", "spot:NoSchedule", "and 24 more nodes")
}

func TestNodeNames(t *testing.T) {
	for names, want := range map[string]string{
		"a":                       "a",
		"w-10 w-2":                "w-2, w-10",
		"w-3 w-1 w-2 w-5":         "w-1..3, w-5 (4 nodes)",
		"w-007 w-008 w-009 w-010": "w-007..010 (4 nodes)",
		"a b c d":                 "a, b, c and 1 more",
		"n99999999999999999999 n": "n, n99999999999999999999",
	} {
		if got := nodeNames(strings.Fields(names), 3); got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}

func TestTheBlastRadiusKeepsWhatWasLaterWithdrawn(t *testing.T) {
	s := fleetScenario()
	later := fleetScenario().Steps[0]
	later.Observation.Propagations[1].Copies = nil
	s.Steps = append(s.Steps, s.Steps[0], later)
	got := strings.Join(strings.Fields(plainText(blastRadius(&s)...)), " ")
	contains(t, got, "2 objects", "1 secret/tls (SECRET) dependency of deployment/web east, west 3 secret/tls (SECRET) dependency of deployment/web nowhere")
}
