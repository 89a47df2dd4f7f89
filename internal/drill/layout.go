package drill

import (
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/workload"
)

// layout is the state that drills start from.
type layout struct {
	clusters.Layout
	observation *result.Observation
	workloads   map[result.ObjectID]*standing
	// autoscalers has those of each cluster whose target is a workload.
	autoscalers map[string][]scenario.ScaleTarget
}

// trial is one drill of one target.
type trial struct {
	drill  result.Drill
	target string
	step   scenario.Step
	// nodes are those that it fails, zone their zone if it fails one, and member the one that it fails.
	nodes        []string
	zone, member string
	memberNodes  scenario.NodeTargets
	// restarted is the workload of a rollout.
	restarted result.ObjectID
}

// cost is about how many runs of any other drill one of this takes the time of.
func (t trial) cost() int {
	upgrade, _ := t.step.Action.(scenario.ReplaceNodes)
	return max(len(upgrade.Nodes.Names)/2, 1)
}

func layoutOf(fork *explore.Fork) *layout {
	seen := fork.Outcome.Steps[len(fork.Outcome.Steps)-1].Observation
	l := &layout{observation: seen, workloads: standings(seen, ""), autoscalers: map[string][]scenario.ScaleTarget{}}
	for _, cluster := range fork.Engine.Clusters() {
		for _, node := range cluster.Objects(corev1.Resource("nodes")) {
			l.Nodes = append(l.Nodes, clusters.LayoutNode{Cluster: cluster.Name(), Node: node.(*corev1.Node)})
		}
		for _, object := range cluster.Objects(autoscalingv2.Resource("horizontalpodautoscalers")) {
			autoscaler := object.(*autoscalingv2.HorizontalPodAutoscaler)
			kind, _ := workload.KindNamed(autoscaler.Spec.ScaleTargetRef.Kind)
			target := result.ObjectID{Group: kind.Group, Kind: kind.Name, Namespace: autoscaler.Namespace, Name: autoscaler.Spec.ScaleTargetRef.Name}
			if slices.ContainsFunc(seen.Cluster(cluster.Name()).Workloads, func(w result.Workload) bool { return w.ID == target && w.Desired > 0 }) {
				ref := scenario.Ref{Namespace: autoscaler.Namespace, Kind: "hpa", Name: autoscaler.Name}
				l.autoscalers[cluster.Name()] = append(l.autoscalers[cluster.Name()], scenario.ScaleTarget{Ref: ref, Bound: scenario.MaxReplicasBound})
			}
		}
	}
	for _, cluster := range seen.Clusters {
		for i := range cluster.Pods {
			pod := &cluster.Pods[i]
			// The order of a StatefulSet's Pods matters to its rollout.
			what := workload.Of(pod).String() + " " + string(pod.State) + " " + pod.Labels["apps.kubernetes.io/pod-index"]
			l.Facts = append(l.Facts, clusters.Fact{Cluster: cluster.Name, Node: pod.Node, What: what})
		}
	}
	return l
}

func (l *layout) size() int { return len(l.Nodes) + len(l.Facts) }

// marked is the layout with what a trial does to it, so that its key is equal for trials that mirror each other.
func (l *layout) marked(t trial) clusters.Layout {
	marked := clusters.Layout{Nodes: l.Nodes, Facts: slices.Clone(l.Facts)}
	for _, node := range t.nodes {
		marked.Facts = append(marked.Facts, clusters.Fact{Cluster: t.step.Cluster, Node: node, What: string(t.drill)})
	}
	if len(t.nodes) == 0 {
		marked.Facts = append(marked.Facts, clusters.Fact{What: string(t.drill) + " " + t.target})
	}
	return marked
}

// trials lists every drill of every target, in an order that is the same for every layout.
func (l *layout) trials() (all []trial) {
	for _, cluster := range workload.Clusters(l.observation) {
		all = append(all, trialsOfNodes(cluster)...)
		if cluster.Name != clusters.ControlPlane {
			step := scenario.Step{Action: scenario.Disconnect{Member: cluster.Name}}
			all = append(all, trial{drill: result.DrillMember, target: cluster.Name, member: cluster.Name, memberNodes: everyNode(cluster), step: step})
		}
	}
	// What Karmada's control plane holds is changed there, and not in its copies.
	restarted := map[result.ObjectID]bool{}
	for _, cluster := range l.observation.Clusters {
		for _, w := range cluster.Workloads {
			if known := l.workloads[w.ID]; known == nil || w.Rollout == "" || known.wanted == 0 || restarted[w.ID] {
				continue
			}
			restarted[w.ID] = cluster.Name == clusters.ControlPlane
			step := scenario.Step{Cluster: cluster.Name, Action: scenario.Restart{Ref: refOf(w.ID)}}
			all = append(all, trial{drill: result.DrillRollout, target: within(cluster.Name, w.ID.String()), restarted: w.ID, step: step})
		}
		if targets := l.autoscalers[cluster.Name]; len(targets) > 0 && (cluster.Name == clusters.ControlPlane || l.autoscalers[clusters.ControlPlane] == nil) {
			step := scenario.Step{Cluster: cluster.Name, Action: scenario.Scale{Targets: targets}}
			all = append(all, trial{drill: result.DrillPeak, target: within(cluster.Name, "every autoscaler"), step: step})
		}
	}
	order := result.AllDrills()
	slices.SortStableFunc(all, func(a, b trial) int { return slices.Index(order, a.drill) - slices.Index(order, b.drill) })
	return all
}

func trialsOfNodes(cluster *result.Cluster) (all []trial) {
	failing := func(drill result.Drill, target string, targets scenario.NodeTargets, names ...string) trial {
		step := scenario.Step{Cluster: cluster.Name, Action: scenario.FailNodes{Nodes: targets}}
		return trial{drill: drill, target: within(cluster.Name, target), nodes: names, step: step}
	}
	zones := map[string][]string{}
	for _, node := range cluster.Nodes {
		if node.Failed {
			continue
		}
		all = append(all, failing(result.DrillNode, node.Name, scenario.NodesNamed(node.Name), node.Name))
		if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
			zones[zone] = append(zones[zone], node.Name)
		}
	}
	if len(all) > 0 {
		step := scenario.Step{Cluster: cluster.Name, Action: scenario.ReplaceNodes{Nodes: everyNode(cluster)}}
		all = append(all, trial{drill: result.DrillUpgrade, target: within(cluster.Name, "every node"), step: step})
	}
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		set := scenario.NodeSet{Selector: labels.SelectorFromSet(labels.Set{corev1.LabelTopologyZone: zone})}
		t := failing(result.DrillZone, zone, scenario.NodeTargets{NodeSet: set}, zones[zone]...)
		t.zone = zone
		all = append(all, t)
	}
	return all
}

func everyNode(cluster *result.Cluster) (targets scenario.NodeTargets) {
	for _, node := range cluster.Nodes {
		targets.Names = append(targets.Names, node.Name)
	}
	return targets
}

func within(cluster, name string) string {
	if cluster == clusters.ControlPlane {
		return name
	}
	return name + " in " + cluster
}

func refOf(id result.ObjectID) scenario.Ref {
	ref := scenario.Ref{Namespace: id.Namespace, Kind: strings.ToLower(id.Kind), Name: id.Name}
	if !workload.Is(id) && id.Group != "" {
		ref.Kind += "." + id.Group
	}
	return ref
}
