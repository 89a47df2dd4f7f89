package judge_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

func TestTies(t *testing.T) {
	spread := func(s scenario.Spread) pods { return pods{Spread: &s} }
	attracted := func(app string, pods []result.Pod, keys ...string) []result.Pod {
		return with(pods, func(p *result.Pod) { p.Attracted, p.NodeLabelKeys = []string{"app=" + app}, keys })
	}
	oneEach := cluster(placed("web", "a1 a2 b1 b2", "b1 a2 b2", "a2 b2", "b2"))
	gathered := cluster(attracted("web", placed("web", "a1 a2 b1 b2", "a1", "a1", "a1")))
	seven := cluster(placed("web", "a1 a2 b1", "a2 b1", "b1", "b1 a1 a2", "a1 a2", "a2", "a1 a2 b1"))
	follows := cluster(placed("cache", "a1 b1"), attracted("cache", placed("web", "a1")))
	chance := cluster(placed("cache", "a1 b1"), placed("web", "a1"))
	held := cluster(placed("cache", "a1 b1"), attracted("cache", placed("web", "a1 a2"), "disk"))
	dragged := cluster(placed("cache", "a1 b1"), attracted("cache", placed("web", "a1"), "disk"))
	afterTaint := changed(cluster(placed("web", "b1 a1")), func(c *result.Cluster) {
		c.Nodes[0].Taints, c.Evicted = []string{"repair=disk:NoExecute"}, placed("web", "a1")
	})
	cache := &scenario.Relation{Pods: deployment("cache"), By: hostname}
	runPodCases(t, []podCase{
		{"nodes by luck", cluster(placed("web", "a1 a2 b1")), pods{Nodes: having("disk=ssd")}, "~nodes | b1 had the same top score"},
		{"notNodes by luck", cluster(placed("web", "a1 b1")), pods{NotNodes: named("b1")}, "~notNodes"},
		{"a tie within the set", cluster(placed("web", "a1 a2")), pods{Nodes: having("disk=ssd")}, ""},
		{"a tie with a node since emptied", afterTaint, pods{NotNodes: named("a1")}, ""},
		{"one a node", oneEach, spread(scenario.Spread{By: hostname, MaxPerDomain: new(1)}), ""},
		{"gathered anywhere", gathered, spread(scenario.Spread{By: hostname, Domains: count(1)}), ""},
		{"gathered on one node", gathered, pods{PerNode: counts{"a1": *count(4)}}, "~perNode"},
		{"the odd one on twins", cluster(placed("web", "a1 a2", "a2", "a1 a2")), pods{PerNode: counts{"a1": *count(2), "a2": *count(1)}}, "~perNode"},
		{"seven on three", seven, spread(scenario.Spread{By: hostname, MaxPerDomain: new(3), Domains: count(3)}), ""},
		{"zones by luck", cluster(placed("web", "a1 a2 b1 b2", "b1 a2 b2")), spread(scenario.Spread{By: "zone", MaxPerDomain: new(1)}), "~spread"},
		{"zones by rule", cluster(placed("web", "a1 a2 b1 b2", "b1 b2")), spread(scenario.Spread{By: "zone", MaxPerDomain: new(1)}), ""},
		{"two ties together", cluster(placed("web", "a1 a2 b1 b2", "a2 b1 b2")),
			pods{Where: []scenario.Where{{Nodes: *having("disk=ssd"), Count: scenario.Count{Min: new(1)}}}}, "~where"},
		{"with by rule", follows, pods{With: cache}, ""},
		{"with by luck", chance, pods{With: cache}, "~with"},
		{"apart by luck", cluster(placed("cache", "a1 b1"), placed("web", "b1")), pods{ApartFrom: cache}, "~apartFrom"},
		{"a lucky anchor", follows, pods{Nodes: having("disk=ssd"), PerNode: counts{"a1": *count(1)}}, "~nodes ~perNode | depends on cache-0"},
		{"eligible through a lucky anchor", follows, pods{Eligible: named("a1")}, "~eligible | depends on cache-0"},
		{"a rule of its own", held, pods{Nodes: having("disk=ssd")}, ""},
		{"a required affinity beside its own rule", dragged, pods{Nodes: having("disk=ssd")}, "~nodes"},
	})
}

// The verdict on one outcome of the model is compared with the truth over all of them.
func TestTiesAgainstEveryTieBreak(t *testing.T) {
	var lucky, sound, falsePasses, falseFailures int
	models := rapid.Custom(drawModel)
	for seed := range 1000 {
		m := models.Example(seed)
		outcomes, ok := m.outcomes()
		if !ok {
			continue
		}
		outcome, web := outcomes[seed%len(outcomes)], m.apps[len(m.apps)-1]
		seen := &result.Observation{Clusters: []result.Cluster{{Nodes: m.nodes, Pods: outcome}}}
		for _, c := range m.claims(outcome) {
			check, err := judge.Expectation(input(seen, &c.expect), &c.expect)
			if err != nil || check.Failed() && !check.Mismatches[0].Tie {
				t.Fatalf("seed %d: %s holds, yet: %+v, %v", seed, c.text, check, err)
			}
			always := !slices.ContainsFunc(outcomes, func(pods []result.Pod) bool { return !c.holds(pods) })
			// The evidence suffices for one workload with rules by node. With rules by zone, it
			// suffices for a spread by zone.
			byNode := len(m.apps) == 1 && (web.rule == "" || web.key == hostname)
			byZone := len(m.apps) == 1 && c.expect.Spread != nil && c.expect.Spread.By == web.key
			if always == check.Failed() && (byNode || byZone) {
				t.Errorf("seed %d: %s holds under every tie-break: %v, but got %+v in %+v", seed, c.text, always, check.Mismatches, m)
			}
			switch {
			case always && check.Failed():
				falseFailures++
			case always:
				sound++
			case check.Failed():
				lucky++
			default:
				falsePasses++
			}
		}
	}
	t.Logf("lucky claims: %d caught, %d missed; sound claims: %d passed, %d failed", lucky, falsePasses, sound, falseFailures)
	if lucky < 1000 || falsePasses*25 > lucky || falseFailures*100 > sound {
		t.Error("beyond the documented limits, too many verdicts differ from the model's")
	}
}

func BenchmarkManyTies(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		var c result.Cluster
		var names []string
		for i := range 1000 {
			names = append(names, fmt.Sprintf("%c%04d", 'a'+i%3, i))
			c.Nodes = append(c.Nodes, newNode(names[i], "ssd"))
		}
		c.Pods = placed("web", slices.Repeat(names, size/len(names))...)
		for i, p := range c.Pods {
			*p.Placement = result.Placement{Order: i, Eligible: names, Tied: names[i%len(names)+1:]}
		}
		in := input(&result.Observation{Clusters: []result.Cluster{c}})
		e := &pods{Pods: deployment("web"), Nodes: having("disk=ssd"), Eligible: named(names...), Spread: &scenario.Spread{By: hostname, MaxSkew: new(0)}}
		b.Run(fmt.Sprintf("%d-pods", size), func(b *testing.B) {
			for b.Loop() {
				if check, err := judge.Expectation(in, e); err != nil || check.Failed() {
					b.Fatal(check.Mismatches, err)
				}
			}
		})
	}
}
