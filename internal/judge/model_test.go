package judge_test

import (
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// model is a toy scheduler, small enough to try every tie-break.
type model struct {
	nodes []result.Node
	// apps are placed one after the other. The last is web.
	apps []app
}

type app struct {
	name     string
	replicas int
	// crowding is the score that a node loses for each of the app's Pods, and bonus what an SSD gains.
	crowding, bonus int
	onlySSD         bool
	// rule is affinity, antiAffinity or spread, towards the app target and by the label key.
	rule, target, key string
}

func drawModel(t *rapid.T) model {
	var m model
	zones, size := rapid.IntRange(2, 3).Draw(t, "zones"), rapid.IntRange(1, 2).Draw(t, "zoneSize")
	uneven := rapid.Bool().Draw(t, "uneven")
	for zone := range zones {
		for i := range size {
			if !uneven || zone > 0 || i == 0 {
				disk := rapid.SampledFrom([]string{"ssd", "hdd"}).Draw(t, "disk")
				m.nodes = append(m.nodes, newNode(fmt.Sprintf("%c%d", 'a'+zone, i+1), disk))
			}
		}
	}
	web := app{
		name: "web", target: "web", replicas: rapid.IntRange(1, 4).Draw(t, "replicas"),
		crowding: rapid.SampledFrom([]int{2, 0}).Draw(t, "crowding"),
		bonus:    rapid.SampledFrom([]int{0, 0, 1, 3}).Draw(t, "bonus"),
		onlySSD:  rapid.IntRange(0, 5).Draw(t, "onlySSD") == 5,
		rule:     rapid.SampledFrom([]string{"", "affinity", "antiAffinity", "spread"}).Draw(t, "rule"),
		key:      rapid.SampledFrom([]string{hostname, "zone"}).Draw(t, "key"),
	}
	if rapid.IntRange(0, 2).Draw(t, "cache") == 2 {
		m.apps = append(m.apps, app{
			name: "cache", replicas: rapid.IntRange(1, 2).Draw(t, "caches"), crowding: 2,
			bonus: rapid.SampledFrom([]int{0, 3}).Draw(t, "cacheBonus"),
		})
		if web.rule != "spread" {
			web.target = "cache"
		}
		web.replicas = min(web.replicas, 3)
	}
	m.apps = append(m.apps, web)
	return m
}

func (m model) label(node, key string) string {
	return m.nodes[slices.IndexFunc(m.nodes, func(n result.Node) bool { return n.Name == node })].Labels[key]
}

// tally counts an app's Pods in every domain.
func (m model) tally(pods []result.Pod, name, key string) map[string]int {
	counts := map[string]int{}
	for _, n := range m.nodes {
		counts[n.Labels[key]] = 0
	}
	for _, p := range pods {
		if p.Labels["app"] == name {
			counts[m.label(p.Node, key)]++
		}
	}
	return counts
}

// choose has the nodes that pass the filters, and those among them with the top score.
func (m model) choose(a app, pods []result.Pod) (eligible, top []string) {
	near, mine := m.tally(pods, a.target, a.key), m.tally(pods, a.name, hostname)
	all := slices.Collect(maps.Values(near))
	best := -1 << 30
	for _, n := range m.nodes {
		here, ssd := near[n.Labels[a.key]], n.Labels["disk"] == "ssd"
		if a.onlySSD && !ssd || a.rule == "affinity" && here == 0 && slices.Max(all) > 0 ||
			a.rule == "antiAffinity" && here > 0 || a.rule == "spread" && here > slices.Min(all) {
			continue
		}
		eligible = append(eligible, n.Name)
		score := -a.crowding * mine[n.Name]
		if ssd {
			score += a.bonus
		}
		if score > best {
			best, top = score, nil
		}
		if score == best {
			top = append(top, n.Name)
		}
	}
	return eligible, top
}

// outcomes has the Pods under every tie-break. It is false if any leaves a Pod Pending.
func (m model) outcomes() ([][]result.Pod, bool) {
	outcomes := [][]result.Pod{nil}
	for _, a := range m.apps {
		for range a.replicas {
			var next [][]result.Pod
			for _, pods := range outcomes {
				eligible, top := m.choose(a, pods)
				if len(top) == 0 {
					return nil, false
				}
				for i, node := range top {
					p := placed(a.name, node)[0]
					p.Name = fmt.Sprint(a.name, len(pods))
					p.Placement.Order, p.Placement.Tied = len(pods), slices.Delete(slices.Clone(top), i, i+1)
					p.Placement.Eligible = eligible
					switch a.rule {
					case "affinity":
						p.Attracted = []string{"app=" + a.target}
					case "antiAffinity":
						p.Repelled = []string{"app=" + a.target}
					}
					if a.rule != "" {
						p.TopologyKeys = []string{a.key}
					}
					if a.onlySSD || a.bonus > 0 {
						p.NodeLabelKeys = []string{"disk"}
					}
					next = append(next, append(slices.Clone(pods), p))
				}
			}
			outcomes = next
		}
	}
	return outcomes, true
}

// modelClaim is an expectation, and a plain statement of what it means that knows nothing of ties.
type modelClaim struct {
	text   string
	expect scenario.ExpectPods
	holds  func([]result.Pod) bool
}

// claims are the expectations that hold on one outcome, tight and loose.
func (m model) claims(outcome []result.Pod) []modelClaim {
	var claims []modelClaim
	add := func(kind, text string, e scenario.ExpectPods, holds func([]result.Pod) bool) {
		if e.Pods = deployment("web"); holds(outcome) {
			claims = append(claims, modelClaim{kind + " " + text, e, holds})
		}
	}
	hosts := m.tally(outcome, "web", hostname)
	perNode := map[string]scenario.Count{}
	for node, n := range hosts {
		perNode[node] = *count(n)
	}
	add("perNode", "", scenario.ExpectPods{PerNode: perNode}, func(pods []result.Pod) bool { return maps.Equal(hosts, m.tally(pods, "web", hostname)) })
	for key, value := range map[string]string{"disk": "ssd", "zone": "a", hostname: "b1"} {
		set := having(key + "=" + value)
		on := func(pods []result.Pod) int { return m.tally(pods, "web", key)[value] }
		add("notNodes", key, scenario.ExpectPods{NotNodes: set}, func(pods []result.Pod) bool { return on(pods) == 0 })
		add("nodes", key, scenario.ExpectPods{Nodes: set}, func(pods []result.Pod) bool { return on(pods) == m.apps[len(m.apps)-1].replicas })
		for n := 1; n <= 3; n++ {
			add("where", fmt.Sprint(key, " min ", n), scenario.ExpectPods{Where: []scenario.Where{{Nodes: *set, Count: scenario.Count{Min: &n}}}},
				func(pods []result.Pod) bool { return on(pods) >= n })
			add("where", fmt.Sprint(key, " max ", n), scenario.ExpectPods{Where: []scenario.Where{{Nodes: *set, Count: scenario.Count{Max: &n}}}},
				func(pods []result.Pod) bool { return on(pods) <= n })
		}
	}
	for _, key := range []string{hostname, "zone"} {
		counts := func(pods []result.Pod) []int { return slices.Collect(maps.Values(m.tally(pods, "web", key))) }
		used := func(pods []result.Pod) int {
			return len(slices.DeleteFunc(counts(pods), func(n int) bool { return n == 0 }))
		}
		for n := 1; n <= 3; n++ {
			spread := func(kind string, s scenario.Spread, holds func([]result.Pod) bool) {
				s.By = key
				add(kind, fmt.Sprint(key, " ", n), scenario.ExpectPods{Spread: &s}, holds)
			}
			spread("maxPerDomain", scenario.Spread{MaxPerDomain: &n}, func(pods []result.Pod) bool { return slices.Max(counts(pods)) <= n })
			spread("maxSkew", scenario.Spread{MaxSkew: &n}, func(pods []result.Pod) bool { return slices.Max(counts(pods))-slices.Min(counts(pods)) <= n })
			spread("minDomains", scenario.Spread{Domains: &scenario.Count{Min: &n}}, func(pods []result.Pod) bool { return used(pods) >= n })
			spread("maxDomains", scenario.Spread{Domains: &scenario.Count{Max: &n}}, func(pods []result.Pod) bool { return used(pods) <= n })
		}
		if len(m.apps) == 1 {
			continue
		}
		every := func(shares bool) func([]result.Pod) bool {
			return func(pods []result.Pod) bool {
				caches := m.tally(pods, "cache", key)
				return !slices.ContainsFunc(pods, func(p result.Pod) bool {
					return p.Labels["app"] == "web" && (caches[m.label(p.Node, key)] > 0) != shares
				})
			}
		}
		relation := &scenario.Relation{Pods: deployment("cache"), By: key}
		add("with", key, scenario.ExpectPods{With: relation}, every(true))
		add("apartFrom", key, scenario.ExpectPods{ApartFrom: relation}, every(false))
	}
	return claims
}
