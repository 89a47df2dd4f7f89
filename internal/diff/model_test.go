package diff

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/landfall/landfall/harness/result"
)

// A model is a toy scheduler that breaks ties at random. It decides no verdict of Landfall's: it
// makes observations that differ by tie-breaks alone, and far more of them than real ones could.
type model struct {
	nodes []modelNode
	apps  []modelApp
	// later are the steps after the one that applies every app.
	later []modelStep
}

type modelNode struct {
	name, zone, disk string
	cpu              int
	tainted          bool
}

type modelApp struct {
	name          string
	replicas, cpu int
	disk          string
	// rule is a cause, by the key, about the Pods of the target.
	rule        result.Cause
	key, target string
	// banned are the nodes that its node affinity leaves out.
	banned []string
}

type modelStep struct {
	app, grow, node int
	evict           bool
}

func drawModel(t *rapid.T) model {
	var m model
	for i := range rapid.IntRange(2, 6).Draw(t, "nodes") {
		m.nodes = append(m.nodes, modelNode{
			name: fmt.Sprint("n", i), zone: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone"),
			disk: rapid.SampledFrom([]string{"ssd", "hdd"}).Draw(t, "disk"), cpu: rapid.IntRange(2, 4).Draw(t, "cpu"),
		})
	}
	for i := range rapid.IntRange(1, 4).Draw(t, "apps") {
		app := modelApp{
			name: fmt.Sprint("app", i), replicas: rapid.IntRange(1, 4).Draw(t, "replicas"), cpu: rapid.IntRange(0, 3).Draw(t, "request"),
			disk:   rapid.SampledFrom([]string{"", "", "ssd"}).Draw(t, "wants"),
			rule:   rapid.SampledFrom([]result.Cause{"", result.CausePodAntiAffinity, result.CausePodAffinity, result.CauseTopologySpread}).Draw(t, "rule"),
			key:    rapid.SampledFrom([]string{corev1.LabelHostname, corev1.LabelTopologyZone}).Draw(t, "key"),
			target: fmt.Sprint("app", rapid.IntRange(0, i).Draw(t, "target")),
		}
		m.apps = append(m.apps, app)
	}
	for range rapid.IntRange(0, 3).Draw(t, "steps") {
		m.later = append(m.later, modelStep{
			app: rapid.IntRange(0, len(m.apps)-1).Draw(t, "app"), grow: rapid.IntRange(-1, 2).Draw(t, "grow"),
			node: rapid.IntRange(0, len(m.nodes)-1).Draw(t, "node"), evict: rapid.Bool().Draw(t, "evict"),
		})
	}
	return m
}

func (n modelNode) labels() map[string]string {
	return map[string]string{corev1.LabelHostname: n.name, corev1.LabelTopologyZone: n.zone, "disk": n.disk}
}

func deployment(name string) result.ObjectID {
	return result.ObjectID{Group: "apps", Kind: "Deployment", Namespace: "default", Name: name}
}

type modelPod struct {
	app       *modelApp
	name      string
	node      *modelNode
	placement *result.Placement
}

type world struct {
	model
	luck    *rand.Rand
	pods    []*modelPod
	evicted []result.Pod
	order   int
}

func (m model) run(seed uint64) result.Scenario {
	m.nodes, m.apps = slices.Clone(m.nodes), slices.Clone(m.apps)
	w := &world{model: m, luck: rand.New(rand.NewPCG(seed, 0))}
	s := result.Scenario{Name: "model", Status: result.Passed}
	var sent []string
	for i := range w.apps {
		sent = append(sent, w.apps[i].name)
		w.reconcile(w.apps[:i+1])
	}
	s.Steps = append(s.Steps, w.observe(sent...))
	for _, step := range m.later {
		if sent = nil; step.evict {
			w.nodes[step.node].tainted = true
			w.remove(func(pod *modelPod) bool { return pod.node == &w.nodes[step.node] })
		} else {
			app := &w.apps[step.app]
			app.replicas, sent = max(1, app.replicas+step.grow), []string{app.name}
		}
		w.reconcile(w.apps)
		s.Steps = append(s.Steps, w.observe(sent...))
	}
	return s
}

func (w *world) remove(doomed func(*modelPod) bool) {
	w.pods = slices.DeleteFunc(w.pods, func(pod *modelPod) bool {
		if doomed(pod) && pod.node != nil {
			w.evicted = append(w.evicted, w.describe(pod))
		}
		return doomed(pod)
	})
}

func (w *world) where(keep func(*modelPod) bool) []*modelPod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(pod *modelPod) bool { return !keep(pod) })
}

// reconcile retries Pending Pods in any order, as a real queue may.
func (w *world) reconcile(apps []modelApp) {
	for i := range apps {
		app := &apps[i]
		own := w.where(func(pod *modelPod) bool { return pod.app == app })
		if len(own) > app.replicas {
			doomed := own[w.luck.IntN(len(own))]
			if waiting := slices.IndexFunc(own, func(pod *modelPod) bool { return pod.node == nil }); waiting >= 0 {
				doomed = own[waiting]
			}
			w.remove(func(pod *modelPod) bool { return pod == doomed })
		}
		for range app.replicas - len(own) {
			w.pods = append(w.pods, &modelPod{app: app, name: fmt.Sprintf("%s-%x", app.name, w.luck.Uint32())})
		}
	}
	for progress := true; progress; {
		progress = false
		for _, i := range w.luck.Perm(len(w.pods)) {
			progress = w.pods[i].node == nil && w.place(w.pods[i]) || progress
		}
	}
}

func (w *world) place(pod *modelPod) bool {
	var eligible []string
	var top []*modelNode
	best := 0
	for i := range w.nodes {
		node := &w.nodes[i]
		if len(w.causes(pod.app, node)) > 0 {
			continue
		}
		score := -len(w.where(func(other *modelPod) bool { return other.node == node }))
		if eligible = append(eligible, node.name); len(top) == 0 || score > best {
			top, best = nil, score
		}
		if score == best {
			top = append(top, node)
		}
	}
	if len(top) == 0 {
		return false
	}
	w.order++
	pod.node, pod.placement = top[w.luck.IntN(len(top))], &result.Placement{Order: w.order, Route: result.Scheduled, Eligible: eligible}
	for _, node := range top {
		if node != pod.node {
			pod.placement.Tied = append(pod.placement.Tied, node.name)
		}
	}
	return true
}

func (w *world) causes(app *modelApp, node *modelNode) (causes []result.Cause) {
	near := func(node *modelNode, key, name string) int {
		return len(w.where(func(pod *modelPod) bool {
			return pod.node != nil && pod.app.name == name && pod.node.labels()[key] == node.labels()[key]
		}))
	}
	used, least := app.cpu, len(w.pods)
	for _, pod := range w.where(func(pod *modelPod) bool { return pod.node == node }) {
		used += pod.app.cpu
	}
	for i := range w.nodes {
		if app.disk == "" || w.nodes[i].disk == app.disk {
			least = min(least, near(&w.nodes[i], app.key, app.name))
		}
	}
	first := app.target == app.name && len(w.where(func(pod *modelPod) bool { return pod.app == app && pod.node != nil })) == 0
	fails := map[result.Cause]bool{
		result.CauseTaint:          node.tainted,
		result.CauseNodeAffinity:   app.disk != "" && node.disk != app.disk || slices.Contains(app.banned, node.name),
		result.CauseResources:      used > node.cpu,
		result.CauseTopologySpread: app.rule == result.CauseTopologySpread && near(node, app.key, app.name) > least,
		result.CausePodAffinity:    app.rule == result.CausePodAffinity && !first && near(node, app.key, app.target) == 0,
		result.CausePodAntiAffinity: slices.ContainsFunc(w.apps, func(other modelApp) bool {
			return other.rule == result.CausePodAntiAffinity && (other.name == app.name && near(node, app.key, app.target) > 0 ||
				other.target == app.name && near(node, other.key, other.name) > 0)
		}),
	}
	return slices.DeleteFunc(result.Causes(), func(cause result.Cause) bool { return !fails[cause] })
}

func (w *world) describe(pod *modelPod) result.Pod {
	app := pod.app
	p := result.Pod{
		Namespace: "default", Name: pod.name, Labels: map[string]string{"app": app.name}, Owners: []result.ObjectID{deployment(app.name)},
		State: result.Pending, Placement: pod.placement, RuledOut: []result.Exclusion{}, Message: fmt.Sprint("wording ", w.luck.Uint32()),
	}
	if app.cpu > 0 {
		p.Demands = fmt.Sprint("cpu=", app.cpu)
	}
	if app.rule != "" {
		p.TopologyKeys = []string{app.key}
	}
	selectors := map[result.Cause][]string{app.rule: {"app=" + app.target}}
	p.Attracted, p.Repelled = selectors[result.CausePodAffinity], selectors[result.CausePodAntiAffinity]
	if pod.node != nil {
		p.State, p.Node, p.Message = result.Running, pod.node.name, ""
	}
	ruledOut := map[result.Cause][]string{}
	for i, node := range w.nodes {
		if pod.node != nil && slices.Contains(pod.placement.Eligible, node.name) {
			continue
		}
		for place, cause := range w.causes(app, &w.nodes[i]) {
			if ruledOut[cause] = append(ruledOut[cause], node.name); place == 0 && pod.node == nil {
				p.Causes = append(p.Causes, cause)
			}
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(ruledOut)) {
		p.RuledOut = append(p.RuledOut, result.Exclusion{Cause: cause, Nodes: ruledOut[cause]})
	}
	return p
}

func (w *world) observe(sent ...string) result.Step {
	cluster := result.Cluster{Evicted: w.evicted}
	w.evicted = nil
	for _, node := range w.nodes {
		seen := result.Node{Name: node.name, Labels: node.labels(), Allocatable: map[string]string{"cpu": fmt.Sprint(node.cpu)}}
		if node.tainted {
			seen.Taints = []string{"out:NoExecute"}
		}
		cluster.Nodes = append(cluster.Nodes, seen)
	}
	for _, app := range w.apps {
		cluster.Workloads = append(cluster.Workloads, result.Workload{ID: deployment(app.name), Desired: app.replicas})
	}
	for _, pod := range w.pods {
		cluster.Pods = append(cluster.Pods, w.describe(pod))
	}
	seen := &result.Observation{Clusters: []result.Cluster{cluster}}
	for _, name := range sent {
		seen.Requests = append(seen.Requests, result.Request{Object: deployment(name), Verdict: result.Admitted})
	}
	return result.Step{Observation: seen}
}
