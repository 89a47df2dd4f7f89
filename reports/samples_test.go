package reports

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/landfall/landfall/harness/result"
)

var (
	web       = result.ObjectID{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "web"}
	db        = result.ObjectID{Group: "apps", Kind: "StatefulSet", Namespace: "default", Name: "db"}
	platform  = result.Platform{Provider: "embedded", Kubernetes: "1.36.8"}
	startedAt = time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
)

func line(file string, n int) result.Position { return result.Position{File: file, Line: n} }

func runOf(scenarios ...result.Scenario) *result.Run {
	return &result.Run{Format: 1, Landfall: "0.1.0", Started: startedAt, Duration: 1400 * time.Millisecond, Scenarios: scenarios}
}

func scenarioOf(name string, status result.Status, steps ...result.Step) result.Scenario {
	return result.Scenario{Name: name, Source: line(name+".yaml", 1), Platform: platform, Status: status, Duration: 75 * time.Millisecond, Steps: steps}
}

func node(name, zone, disk string, taints ...string) result.Node {
	return result.Node{
		Name: name, Taints: taints, Allocatable: map[string]string{"cpu": "4"},
		Labels: map[string]string{hostnameLabel: name, zoneLabel: zone, "disk": disk},
	}
}

func webPod(name, on string, placement *result.Placement, ruledOut ...result.Exclusion) result.Pod {
	return result.Pod{
		Namespace: "default", Name: name, Labels: map[string]string{"app": "web"}, Owners: []result.ObjectID{web}, State: result.Running,
		Node: on, NodeLabelKeys: []string{hostnameLabel, "disk"}, Repelled: []string{"app=web"}, Attracted: []string{"app=db"},
		Placement: placement, RuledOut: ruledOut,
	}
}

func pendingPod(name, message string, ruledOut ...result.Exclusion) result.Pod {
	pod := webPod(name, "", nil, ruledOut...)
	pod.State, pod.Message = result.Pending, message
	pod.Causes = each(ruledOut, func(e result.Exclusion) result.Cause { return e.Cause })
	return pod
}

func out(cause result.Cause, nodes ...string) result.Exclusion {
	return result.Exclusion{Cause: cause, Nodes: nodes}
}

func score(name string, affinity, fit int64) result.NodeScore {
	return result.NodeScore{Node: name, Total: affinity + fit, Plugins: map[string]int64{"NodeAffinity": affinity, "NodeResourcesFit": fit, "ImageLocality": 0}}
}

func podsCheck(file string, o *result.Observation, mismatches ...result.Mismatch) result.Check {
	check := result.Check{Subject: "pods: deployment/web", Source: line(file, 12), Mismatches: mismatches, Focus: result.Focus{Object: web}}
	for _, cluster := range o.Clusters {
		for _, pod := range ownedBy(pointers(cluster.Pods), web) {
			check.Focus.Pods = append(check.Focus.Pods, result.PodID{Cluster: cluster.Name, Namespace: pod.Namespace, Name: pod.Name})
		}
	}
	return check
}

func sixNodes() []result.Node {
	return []result.Node{
		node("ssd-1", "zone-a", "ssd"), node("ssd-2", "zone-b", "ssd"), node("hdd-1", "zone-a", "hdd"), node("hdd-2", "zone-b", "hdd"),
		node("db-1", "zone-c", "ssd", "dedicated=db:NoSchedule"), node("db-2", "zone-c", "hdd", "dedicated=db:NoSchedule"),
	}
}

func pendingScenario() result.Scenario {
	taint, affinity := out(result.CauseTaint, "db-1", "db-2"), out(result.CauseNodeAffinity, "db-2", "hdd-1", "hdd-2")
	o := &result.Observation{Clusters: []result.Cluster{{
		Nodes:     sixNodes(),
		Workloads: []result.Workload{{ID: web, Desired: 3, Rollout: result.RolloutStuck, RolloutMessage: "2 of 3 updated replicas are available"}},
		Pods: []result.Pod{
			{
				Namespace: "default", Name: "db-0", Owners: []result.ObjectID{db}, Labels: map[string]string{"app": "db"}, State: result.Running, Node: "db-1",
				Placement: &result.Placement{Order: 1, Route: result.Scheduled, Eligible: []string{"db-1"}},
				RuledOut:  []result.Exclusion{out(result.CauseNodeAffinity, "db-2", "hdd-1", "hdd-2", "ssd-1", "ssd-2")},
			},
			webPod("web-a", "ssd-1", &result.Placement{
				Order: 2, Route: result.Scheduled, Eligible: []string{"ssd-1", "ssd-2"}, Scores: []result.NodeScore{score("ssd-1", 0, 97), score("ssd-2", 0, 90)},
			}, taint, affinity),
			webPod("web-b", "ssd-2", &result.Placement{Order: 3, Route: result.Scheduled, Eligible: []string{"ssd-2"}}, taint, affinity),
			pendingPod("web-c", "0/6 nodes are available: 2 tainted, 2 without the label, 2 with a replica.", taint, affinity, out(result.CausePodAntiAffinity, "ssd-1", "ssd-2")),
		},
	}}}
	const file = "third-replica-runs.yaml"
	s := scenarioOf("third-replica-runs", result.Failed,
		result.Step{Action: "apply web.yaml", Checks: []result.Check{{Subject: "pods: deployment/web", Source: line(file, 8)}}},
		result.Step{Action: "scale deployment/web to 3", Source: line(file, 10), Observation: o, Checks: []result.Check{
			podsCheck(file, o, result.Mismatch{Field: "running", Source: line(file, 13), Expected: "3", Actual: "2", Why: "1 Pod is Pending"}),
		}})
	s.Description, s.Labels = "Three replicas fit, one to a node.", map[string]string{"area": "scheduling"}
	return s
}

func tieScenario() result.Scenario {
	o := &result.Observation{Clusters: []result.Cluster{{Nodes: sixNodes(), Pods: []result.Pod{
		webPod("web-a", "ssd-1", &result.Placement{
			Route: result.Scheduled, Eligible: []string{"hdd-1", "hdd-2", "ssd-1", "ssd-2"}, Tied: []string{"ssd-2"},
			Scores: []result.NodeScore{score("ssd-1", 200, 90), score("ssd-2", 200, 90), score("hdd-1", 0, 97), score("hdd-2", 0, 90)},
		}, out(result.CauseTaint, "db-1", "db-2")),
	}}}}
	check := podsCheck("lucky.yaml", o, result.Mismatch{Field: "nodes", Expected: "ssd-2", Actual: "ssd-1", Tie: true})
	check.Focus.LabelKeys = []string{zoneLabel}
	return scenarioOf("lucky", result.Failed, result.Step{
		Name: "prefers SSD", Action: "apply web.yaml", Observation: o, Checks: []result.Check{check},
		Choices: []result.Choice{{Text: "web-a went to ssd-1, which tied with 1 other node", Decisive: true}},
	})
}

func fleetScenario() result.Scenario {
	policy := result.ObjectID{Group: "policy.karmada.io", Kind: "PropagationPolicy", Namespace: "default", Name: "europe"}
	secret := result.ObjectID{Kind: "Secret", Namespace: "default", Name: "tls"}
	split := func(east, west int) []result.Copy {
		return []result.Copy{{Cluster: "east", Replicas: &east}, {Cluster: "west", Replicas: &west}}
	}
	sole := &result.Placement{Route: result.Scheduled, Eligible: []string{"worker"}}
	o := &result.Observation{
		Clusters: []result.Cluster{
			{Workloads: []result.Workload{{ID: web, Desired: 3}}},
			{
				Name: "east", Member: &result.Member{Ready: true, Region: "eu-1", Labels: map[string]string{"env": "prod"}},
				Nodes: []result.Node{node("worker", "eu-1a", "ssd")}, Pods: []result.Pod{webPod("web-a", "worker", sole), webPod("web-b", "worker", sole)},
			},
			{
				Name: "west", Member: &result.Member{Ready: true, Region: "eu-2"}, Nodes: []result.Node{node("worker", "eu-2a", "hdd")},
				Pods: []result.Pod{pendingPod("web-c", "0/1 nodes are available.", out(result.CauseNodeAffinity, "worker"))},
			},
			{Name: "edge", Member: &result.Member{Taints: []string{"lost:NoSchedule"}}},
		},
		Propagations: []result.Propagation{
			{
				Object: web, Policy: &policy, AlsoMatched: []result.ObjectID{{Kind: "ClusterPropagationPolicy", Name: "everything"}},
				Message: "1 cluster has an untolerated taint", Scheduled: split(2, 1), Copies: split(2, 1), Alternatives: [][]result.Copy{split(1, 2)},
			},
			{Object: secret, RequiredBy: []result.ObjectID{web}, Copies: []result.Copy{{Cluster: "east"}, {Cluster: "west"}}},
			{Object: db},
		},
	}
	s := scenarioOf("reaches-the-edge", result.Failed, result.Step{Action: "apply europe.yaml", Observation: o, Checks: []result.Check{{
		Subject: "propagation: deployment/web", Source: line("reaches-the-edge.yaml", 9), Focus: result.Focus{Object: web},
		Mismatches: []result.Mismatch{{Field: "clusters", Expected: "east, edge, west", Actual: "east, west"}},
	}}})
	s.Platform.Karmada = "1.17.0"
	return s
}

func admissionScenario() result.Scenario {
	o := &result.Observation{Clusters: []result.Cluster{{}}, Requests: []result.Request{
		{Object: result.ObjectID{Kind: "Namespace", Name: "shop"}, Operation: "create", Verdict: result.Admitted},
		{
			Object: web, Operation: "create", Source: line("web.yaml", 1), Verdict: result.Denied, Message: "the webhook denied the request",
			Denials:  []result.Denial{{Policy: "require-team", Rule: "has-label", Message: "a team label is required\nsee the handbook"}},
			Warnings: []string{"spec.template.spec.serviceAccount is deprecated"},
			Mutations: []result.Mutation{
				{Path: "/metadata/labels/tier", After: json.RawMessage(`"web"`)},
				{Path: "/spec/replicas", Before: json.RawMessage(`1`), After: json.RawMessage(`2`)},
				{Path: "/spec/paused", Before: json.RawMessage(`true`)},
			},
		},
	}}
	return scenarioOf("is-admitted", result.Failed, result.Step{Action: "apply web.yaml", Observation: o, Checks: []result.Check{{
		Subject: "admission: deployment/web", Source: line("is-admitted.yaml", 7), Focus: result.Focus{Object: web},
		Mismatches: []result.Mismatch{{Field: "verdict", Expected: "admitted", Actual: "denied"}},
	}}})
}

func withProblem(name string, status result.Status, problem result.Problem) result.Scenario {
	s := scenarioOf(name, status)
	s.Problem = &problem
	return s
}

func mixedRun() *result.Run {
	passed := scenarioOf("chart-installs", result.Passed, result.Step{Action: "apply chart.yaml", Checks: []result.Check{
		{Subject: "pods: deployment/web", Source: line("chart-installs.yaml", 6)},
		{Subject: "report: deployment/web", Source: line("chart-installs.yaml", 8), Skipped: "this provider has no reports"},
	}})
	passed.Notes = []result.Note{{Message: "skipped the Helm test hook pod/smoke", Source: line("chart.yaml", 40)}}
	return runOf(passed, pendingScenario(), tieScenario(), fleetScenario(), admissionScenario(),
		withProblem("scheduler-dies", result.Errored, result.Problem{Message: "kube-scheduler exited", Component: "kube-scheduler", Log: []string{"starting", "panic: out of memory"}}),
		withProblem("typo", result.BadInput, result.Problem{Message: `no node is named "wroker"`, Source: line("typo.yaml", 9)}),
		withProblem("needs-kind", result.Skipped, result.Problem{Message: "needs real containers"}))
}

func matrixRun() *result.Run {
	run := runOf()
	for _, version := range []string{"1.9.1", "1.34.3"} {
		for repeat := 1; repeat <= 2; repeat++ {
			shaky := scenarioOf("lucky", result.Passed)
			if version == "1.34.3" {
				shaky = tieScenario()
			}
			for _, s := range []result.Scenario{scenarioOf("steady", result.Passed), shaky} {
				s.Platform.Kubernetes, s.Repeat = version, repeat
				run.Scenarios = append(run.Scenarios, s)
			}
		}
	}
	return run
}

func diffRun() *result.Run {
	run := runOf()
	run.Diff = &result.Diff{
		From:     result.Side{Label: "git=main", Revision: "0a1b2c3", Platforms: []result.Platform{{Kubernetes: "1.30.3"}}},
		To:       result.Side{Label: "working tree", Platforms: []result.Platform{platform}},
		Compared: 5,
		Changes: []result.Change{
			{Key: "zones/1/db/eligible", Scenario: "zones", Step: 1, Object: db, Aspect: result.AspectEligible, Severity: result.Behavior, From: "a, b", To: "a", Accepted: true},
			{Key: "shop/1/web/warnings", Scenario: "shop", Step: 1, Object: web, Aspect: result.AspectWarnings, Severity: result.Notice, To: "v1beta1 is deprecated"},
			{
				Key: "shop/2/web/pods", Scenario: "shop", Step: 2, Action: "scale deployment/web to 2", Source: line("shop.yaml", 9), Cluster: "east", Object: web,
				Aspect: result.AspectPods, Severity: result.Breaking, From: "2 running", To: "1 running, 1 Pending", Why: "0/1 nodes are available",
			},
		},
		AlreadyFailing: []result.SetAside{{Scenario: "old", Source: line("old.yaml", 1), Status: result.Failed, Reason: "running: expected 3, got 2"}},
		NotCompared:    []result.SetAside{{Scenario: "fleet", Status: result.Errored, Reason: "karmada-scheduler exited"}},
		Notes:          []result.Note{{Message: "this entry matches no change", Source: line("accepted.txt", 3)}},
	}
	return run
}

func coverageRun() *result.Run {
	run := runOf(scenarioOf("shop", result.Passed))
	run.Coverage = &result.Coverage{Threshold: 95, UnusedFixtures: []string{"fixtures/old.yaml"}, Mutants: []result.Mutant{
		{Source: line("web.yaml", 20), Object: web, Description: "drop the toleration of spot", Fate: result.MutantSurvived, Scenarios: []string{"shop"}},
		{Source: line("web.yaml", 14), Object: web, Description: "drop the node selector", Fate: result.MutantCaught, CaughtBy: "shop"},
		{Source: line("db.yaml", 9), Object: db, Description: "drop the anti-affinity term", Fate: result.MutantCaught, CaughtBy: "shop"},
		{Source: line("policy.yaml", 7), Description: "drop the only rule", Fate: result.MutantInvalid, Reason: "rules must not be empty"},
	}}
	return run
}

// largeScenario has n nodes in three zones, each in a rack of its own, of which a third are tainted.
func largeScenario(n int) result.Scenario {
	var cluster result.Cluster
	placed := &result.Placement{Route: result.Scheduled}
	var tainted []string
	for i := 1; i <= n; i++ {
		name, zone := fmt.Sprintf("worker-%d", i), (i-1)*3/n
		next := node(name, fmt.Sprintf("zone-%d", zone), "ssd")
		next.Labels["rack"] = fmt.Sprintf("rack-%d", i)
		if zone == 2 {
			next.Taints, tainted = []string{"spot:NoSchedule"}, append(tainted, name)
		} else {
			placed.Eligible = append(placed.Eligible, name)
		}
		cluster.Nodes = append(cluster.Nodes, next)
	}
	placed.Scores = []result.NodeScore{score("worker-7", 200, 90), score("worker-1", 0, 90)}
	taint := out(result.CauseTaint, tainted...)
	cluster.Pods = []result.Pod{
		webPod("web-a", "worker-7", placed, taint),
		pendingPod("web-b", "no node is available", taint, out(result.CauseResources, placed.Eligible...)),
	}
	o := &result.Observation{Clusters: []result.Cluster{cluster}}
	return scenarioOf("large", result.Failed, result.Step{Action: "apply web.yaml", Observation: o, Checks: []result.Check{
		podsCheck("large.yaml", o, result.Mismatch{Field: "running", Expected: "2", Actual: "1"}),
	}})
}

// byRack makes every node of a large scenario unlike the others.
func byRack(s result.Scenario) result.Scenario {
	s.Name = "by-rack"
	s.Steps[0].Checks[0].Focus.LabelKeys = []string{"rack"}
	return s
}

// warningRun passes, and leaves every kind of thing that does not run.
func warningRun() *result.Run {
	step := func(action string, at int) result.Step {
		o := pendingScenario().Steps[1].Observation
		cluster := &o.Clusters[0]
		cluster.Workloads = append(cluster.Workloads, result.Workload{ID: db, Desired: 2, Refused: `pods "db-1" is forbidden: exceeded quota: small`})
		cluster.Pods = append(cluster.Pods, result.Pod{
			Namespace: "default", Name: "loner", State: result.NotStarted, Node: "hdd-1", Message: `secret "key" not found`,
		})
		cluster.Refusals = []result.Refusal{{Object: db, By: "statefulset-controller", Verb: "update", Resource: "statefulsets/status", Message: "frozen"}}
		cluster.NotPlaced = []result.NotPlaced{{Object: result.ObjectID{Kind: "Database", Name: "big"}, Reason: "no operator runs"}}
		held := result.Check{Subject: "object: configmap/a", Source: line("leaves-some.yaml", at+1), Held: []string{"absent: true"}}
		return result.Step{Action: action, Source: line("leaves-some.yaml", at), Observation: o, Checks: []result.Check{held}}
	}
	leaves, clean := scenarioOf("leaves-some", result.Passed, step("apply app.yaml", 5), step("cordon hdd-2", 8)), scenarioOf("clean", result.Passed)
	leaves.Outcomes, clean.Outcomes = result.Outcomes{Count: 7, Complete: true}, result.Outcomes{Count: 64}
	leaves.Assumed = []result.Assumption{{Name: "namespaces", Objects: []result.ObjectID{{Kind: "Namespace", Name: "shop"}}}}
	return runOf(leaves, clean)
}

func explainedRun() *result.Run {
	step := pendingScenario().Steps[1]
	step.Checks, step.Choices = nil, []result.Choice{{Text: "db-0 went to db-1, which tied with 1 other node", Decisive: true}}
	step.Observation.Clusters[0].Reports = []result.PolicyResult{
		{Object: web, Policy: "needs-owner", Rule: "autogen-owner", Result: "fail", Message: "give an owner"},
		{Object: result.ObjectID{Kind: "Pod", Namespace: "default", Name: "web-a"}, Policy: "needs-owner", Rule: "owner", Result: "fail"},
	}
	s := scenarioOf("explain", result.Passed, step)
	s.Outcomes = result.Outcomes{Count: 2, Complete: true}
	s.Explanation = &result.Explanation{
		Workloads: []result.WorkloadTotal{
			{
				WorkloadID: result.WorkloadID{Object: web}, Wanted: &result.Range{Min: 3, Max: 3}, Running: result.Range{Min: 2, Max: 3},
				Zones: []string{"zone-a", "zone-b", "zone-c"}, ZoneCount: result.Range{Min: 2, Max: 3},
				Stops: []result.Stop{{Text: "Pending: podAntiAffinity", Sometimes: true}},
			},
			{WorkloadID: result.WorkloadID{Object: db}, Wanted: &result.Range{Min: 1, Max: 1}, Running: result.Range{Min: 1, Max: 1}},
		},
		Pools:    []result.PoolTotal{{Name: "ssd", Nodes: 2, Resources: []result.ResourceTotal{{Name: "cpu", Requested: "1.5", Free: "6.5"}}}},
		Policies: []result.PolicyTotal{{Policy: "needs-owner", Violated: []result.ObjectID{web}, Passed: []result.ObjectID{db}}},
	}
	return runOf(s)
}
