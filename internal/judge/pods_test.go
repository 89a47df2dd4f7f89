package judge_test

import (
	"regexp"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

type (
	pods    = scenario.ExpectPods
	counts  = map[string]scenario.Count
	podCase struct {
		name   string
		seen   *result.Observation
		expect pods
		want   string
	}
)

func runPodCases(t *testing.T, cases []podCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if c.expect.Pods.Ref.Name == "" && c.expect.Pods.Selector == nil {
				c.expect.Pods = deployment("web")
			}
			verify(t, c.seen, &c.expect, c.want)
		})
	}
}

func inState(state result.PodState, message string) []result.Pod {
	return with(placed("web", "none"), func(p *result.Pod) {
		p.Name, p.State, p.Node, p.Placement, p.Message = "web-x", state, "", nil, message
	})
}

func waiting() []result.Pod {
	return with(inState(result.Pending, "0/4 nodes are available"), func(p *result.Pod) {
		p.Causes = []result.Cause{result.CauseTaint, result.CauseResources}
		p.RuledOut = []result.Exclusion{
			{Cause: result.CauseTaint, Nodes: []string{"a1", "a2"}},
			{Cause: result.CauseResources, Nodes: []string{"a2", "b1", "b2"}},
		}
	})
}

func TestCountsAndCauses(t *testing.T) {
	two, stuck := cluster(placed("web", "a1", "a2")), cluster(placed("web", "a1"), waiting())
	evicted := changed(cluster(), func(c *result.Cluster) { c.Evicted = placed("web", "a1") })
	refused := changed(cluster(), func(c *result.Cluster) {
		c.Workloads = append(c.Workloads, result.Workload{Owners: []result.ObjectID{id("deployment/web")}, Refused: "team label is required"})
	})
	because := func(cause result.Cause, nodes *scenario.NodeSet) []scenario.Because {
		return []scenario.Because{{Cause: cause, Nodes: nodes}}
	}
	re := regexp.MustCompile
	runPodCases(t, []podCase{
		{"running", two, pods{Running: count(2)}, ""},
		{"running differs", two, pods{Running: count(3)}, "running"},
		{"running defaults to some", cluster(), pods{}, "running | at least 1"},
		{"scaled to nothing", cluster(), pods{Running: count(0)}, ""},
		{"finished is not running", cluster(inState(result.Finished, "")), pods{}, "running | 1 Pod finished"},
		{"misspelt workload", two, pods{Pods: deployment("wbe"), Running: count(0)}, "pods | did you mean deployment/web?"},
		{"one Pod", two, pods{Pods: scenario.PodSet{Ref: ref("pod/web-1")}, Running: count(1), Nodes: named("a2")}, ""},
		{"selector", two, pods{Pods: scenario.PodSet{Selector: selector("app=web")}, Running: count(2)}, ""},
		{"selector of a template", cluster(), pods{Pods: scenario.PodSet{Selector: selector("app=web")}, Running: count(0)}, ""},
		{"selector of nothing", two, pods{Pods: scenario.PodSet{Selector: selector("app=wbe")}, Running: count(0)}, "pods | app=web?"},
		{"selector elsewhere", two, pods{Pods: scenario.PodSet{Selector: selector("app=web"), Namespace: "shop"}}, "pods"},
		{"pending", stuck, pods{Pending: count(1)}, ""},
		{"pending unmentioned", stuck, pods{Running: count(1)}, "pending | 0/4 nodes"},
		{"pending differs", two, pods{Pending: count(1)}, "pending | web-0 on a1"},
		{"unattended", cluster(inState(result.Unattended, "no gang")), pods{Running: count(0), Pending: count(1)}, "pods pending | no gang"},
		{"not started", cluster(inState(result.NotStarted, "no image")), pods{Running: count(0)}, "pods | no image"},
		{"because", stuck, pods{Because: because(result.CauseTaint, nil)}, ""},
		{"because of another cause", stuck, pods{Because: because(result.CausePorts, nil)}, "because | taint, resources"},
		{"because with none Pending", two, pods{Because: because(result.CauseTaint, nil)}, "pending"},
		{"because with pending 0", two, pods{Pending: count(0), Because: because(result.CauseTaint, nil)}, "because"},
		{"because on nodes", stuck, pods{Because: because(result.CauseResources, having("disk=hdd"))}, ""},
		{"because counts the first cause", stuck, pods{Because: because(result.CauseResources, named("a2", "b1", "b2"))}, "because | a2 (taint)"},
		{"because on too few", stuck, pods{Because: because(result.CauseTaint, named("a1"))}, "because | unexpected: a2"},
		{"message", stuck, pods{Message: re("0/4")}, ""},
		{"message differs", stuck, pods{Message: re("0/5")}, "message"},
		{"message with pending 0", two, pods{Pending: count(0), Message: re("")}, "message"},
		{"evicted", evicted, pods{Running: count(0), Evicted: count(1)}, ""},
		{"evicted bare Pod", evicted, pods{Pods: scenario.PodSet{Ref: ref("pod/web-0")}, Running: count(0), Evicted: count(1)}, ""},
		{"evicted differs", evicted, pods{Running: count(0), Evicted: count(0)}, "evicted | web-0"},
		{"rollout", two, pods{Rollout: result.RolloutComplete}, ""},
		{"rollout differs", two, pods{Rollout: result.RolloutStuck}, "rollout"},
		{"rollout of a Pod", two, pods{Pods: scenario.PodSet{Ref: ref("pod/web-1")}, Rollout: result.RolloutComplete}, "rollout"},
		{"refused", refused, pods{Running: count(0), Refused: re("team label")}, ""},
		{"refused unmentioned", refused, pods{Running: count(0)}, "refused | team label"},
		{"refused otherwise", refused, pods{Running: count(0), Refused: re("quota")}, "refused"},
		{"not refused", two, pods{Refused: re("")}, "refused"},
	})
}

func TestPlacement(t *testing.T) {
	seen := cluster(placed("cache", "a2"), placed("batch", "b1"), placed("web", "a1", "a1", "a2"))
	spread := func(s scenario.Spread) pods { return pods{Spread: &s} }
	to := func(app, by string) *scenario.Relation { return &scenario.Relation{Pods: deployment(app), By: by} }
	where := func(set string, n int) []scenario.Where {
		return []scenario.Where{{Nodes: *having(set), Count: *count(n)}}
	}
	pinned := cluster(with(placed("web", "a1"), func(p *result.Pod) { p.Placement = &result.Placement{Route: result.Pinned} }))
	runPodCases(t, []podCase{
		{"nodes", seen, pods{Nodes: having("disk=ssd")}, ""},
		{"nodes differ", seen, pods{Nodes: named("a1")}, "nodes | web-2 on a2"},
		{"notNodes", seen, pods{NotNodes: named("b1")}, ""},
		{"notNodes differ", seen, pods{NotNodes: having("zone=a")}, "notNodes"},
		{"eligible", seen, pods{Eligible: having("zone=a")}, ""},
		{"eligible differs", seen, pods{Eligible: named("a1", "b1")}, "eligible | missing: b1; unexpected: a2"},
		{"eligible names no node", seen, pods{Eligible: named("a1", "a2", "z9")}, "eligible"},
		{"Pending adds no eligible node", cluster(waiting()), pods{Running: count(0), Pending: count(1), Eligible: named()}, ""},
		{"eligible with no Pod", cluster(), pods{Running: count(0), Eligible: named()}, "eligible"},
		{"eligible when pinned", pinned, pods{Eligible: named()}, "eligible | nodeName"},
		{"perNode", seen, pods{PerNode: counts{"a1": *count(2), "a2": {Min: new(1)}, "b1": *count(0)}}, ""},
		{"perNode leaves one out", seen, pods{PerNode: counts{"a1": *count(2)}}, "perNode | a2 has 1, not 0"},
		{"perNode names no node", seen, pods{PerNode: counts{"a1": *count(2), "a2": *count(1), "z9": *count(1)}}, "perNode"},
		{"where", seen, pods{Where: where("disk=ssd", 3)}, ""},
		{"where differs", seen, pods{Where: where("disk=hdd", 1)}, "where | 0 of 3"},
		{"spread", seen, spread(scenario.Spread{By: hostname, MaxPerDomain: new(2), MaxSkew: new(2), Domains: count(2)}), ""},
		{"maxPerDomain", seen, spread(scenario.Spread{By: hostname, MaxPerDomain: new(1)}), "spread | a1: 2"},
		{"maxSkew counts empty domains", seen, spread(scenario.Spread{By: hostname, MaxSkew: new(1)}), "spread | empty domains: b1, b2"},
		{"domains", seen, spread(scenario.Spread{By: "zone", Domains: count(2)}), "spread"},
		{"spread without the label", seen, spread(scenario.Spread{By: "rack", MaxPerDomain: new(9)}), "spread | lacks the label rack"},
		{"with", seen, pods{With: to("cache", "zone")}, ""},
		{"with differs", seen, pods{With: to("cache", hostname)}, "with | web-0 on a1"},
		{"with itself", seen, pods{With: to("web", "zone")}, "with | in common"},
		{"with without the label", seen, pods{With: to("cache", "rack")}, "with | lacks the label"},
		{"apartFrom", seen, pods{ApartFrom: to("batch", "zone")}, ""},
		{"apartFrom differs", seen, pods{ApartFrom: to("cache", hostname)}, "apartFrom | web-2 on a2"},
		{"apartFrom nothing", seen, pods{ApartFrom: to("typo", "zone")}, "apartFrom | does not exist"},
		{"apartFrom none running", cluster(placed("batch", "b1")), pods{Pods: deployment("batch"), ApartFrom: to("web", "zone")}, "apartFrom | no running Pod"},
		{"apartFrom without the label", seen, pods{ApartFrom: to("batch", "rack")}, "apartFrom"},
		{"no running Pod", cluster(placed("cache", "a1")), pods{
			Running: count(0), Nodes: named("a1"), NotNodes: named("a1"), PerNode: counts{}, Where: where("zone=a", 0),
			Spread: &scenario.Spread{By: "zone"}, With: to("cache", "zone"), ApartFrom: to("cache", "zone"),
		}, "apartFrom nodes notNodes perNode spread where with"},
	})
}

func TestPodsOfAFleet(t *testing.T) {
	east, west := cluster(placed("web", "a1")).Clusters[0], cluster(placed("web", "a1")).Clusters[0]
	east.Name, west.Name = "east", "west"
	fleet := &result.Observation{Clusters: []result.Cluster{{}, east, west, {Name: "south"}}}
	runPodCases(t, []podCase{
		{"together", fleet, pods{Running: count(2), Nodes: named("a1"), Eligible: named("a1"), PerNode: counts{"a1": *count(2)}}, ""},
		{"hostnames are per member", fleet, pods{Spread: &scenario.Spread{By: hostname, MaxPerDomain: new(1)}}, ""},
		{"zones are shared", fleet, pods{Spread: &scenario.Spread{By: "zone", MaxPerDomain: new(1)}}, "spread"},
		{"one member", fleet, pods{Base: scenario.Base{Cluster: "east"}, Running: count(1)}, ""},
		{"a member without it", fleet, pods{Base: scenario.Base{Cluster: "south"}, Running: count(0)}, "pods"},
	})
}
