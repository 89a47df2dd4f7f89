package judge

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// scope is the clusters that a pods expectation covers, with their nodes numbered.
type scope struct {
	clusters []*result.Cluster
	nodes    []node
	index    map[string]map[string]int
}

type node struct {
	*result.Node
	cluster string
	// label is its name in a message, with its member's if several count together.
	label string
}

// pod is a Pod within a scope.
type pod struct {
	*result.Pod
	cluster string
	// at is the number of its node, if it is running.
	at   int
	role role
}

func (j *judgement) newScope() (*scope, error) {
	s := &scope{clusters: j.members(), index: map[string]map[string]int{}}
	if j.cluster != "" || len(s.clusters) == 0 {
		cluster, err := j.observed()
		if err != nil {
			return nil, err
		}
		s.clusters = []*result.Cluster{cluster}
	}
	for _, cluster := range s.clusters {
		s.index[cluster.Name] = make(map[string]int, len(cluster.Nodes))
		for i := range cluster.Nodes {
			s.add(cluster.Name, &cluster.Nodes[i])
		}
	}
	return s, nil
}

func (s *scope) add(cluster string, n *result.Node) {
	s.index[cluster][n.Name] = len(s.nodes)
	s.nodes = append(s.nodes, node{Node: n, cluster: cluster, label: s.qualify(cluster, n.Name)})
}

func (s *scope) qualify(cluster, name string) string {
	if len(s.clusters) == 1 {
		return name
	}
	return cluster + "/" + name
}

func (s *scope) pod(cluster string, p *result.Pod) pod {
	if _, known := s.index[cluster][p.Node]; !known && p.State == result.Running {
		s.add(cluster, &result.Node{Name: p.Node})
	}
	return pod{Pod: p, cluster: cluster, at: s.index[cluster][p.Node]}
}

// inside tells, for each node, whether the set has it.
func (s *scope) inside(set scenario.NodeSet) []bool {
	names := setOf(set.Names)
	inside := make([]bool, len(s.nodes))
	for i, n := range s.nodes {
		inside[i] = names[n.Name] || set.Selector != nil && set.Selector.Matches(labels.Set(n.Labels))
	}
	return inside
}

// names writes out the part of a set that is in the given clusters. A name that no cluster of the
// scope has is kept, so that it is never dropped from an exact comparison.
func (s *scope) names(set scenario.NodeSet, clusters map[string]bool) map[string]bool {
	names := map[string]bool{}
	unknown := setOf(set.Names)
	for i, inside := range s.inside(set) {
		n := s.nodes[i]
		if inside && clusters[n.cluster] {
			names[n.label] = true
		}
		delete(unknown, n.Name)
	}
	for name := range unknown {
		names[name] = true
	}
	return names
}

// selection is what a set of Pods comes to.
type selection struct {
	// has tells the Pods of the set.
	has       func(*result.Pod) bool
	id        result.ObjectID
	pods      []pod
	evicted   []pod
	workloads []*result.Workload
	refusals  []result.Refusal
	// tops are the workloads that have a rollout of their own to judge.
	tops []*result.Workload
	// absence says why the set stands for nothing, and is empty if it stands for something.
	absence, hint string
}

func (sel *selection) inState(state result.PodState) []pod {
	return slices.DeleteFunc(slices.Clone(sel.pods), func(p pod) bool { return p.State != state })
}

func (j *judgement) selectPods(s *scope, field string, set scenario.PodSet) (*selection, error) {
	if set.Selector != nil {
		return j.selectIn(s, set, result.ObjectID{}), nil
	}
	id, err := j.resolve(field, j.cluster, set.Ref)
	if err != nil {
		return nil, err
	}
	return j.selectIn(s, set, id), nil
}

// selectIn finds the Pods of the set's selector or, if it has none, of the subject.
func (j *judgement) selectIn(s *scope, set scenario.PodSet, subject result.ObjectID) *selection {
	sel := &selection{id: subject}
	namespace := cmp.Or(set.Namespace, j.Step.Namespace, "default")
	has := func(id result.ObjectID, _ []result.ObjectID, podLabels map[string]string) bool {
		return id.Namespace == namespace && set.Selector.Matches(labels.Set(podLabels))
	}
	if set.Selector == nil {
		has = func(id result.ObjectID, owners []result.ObjectID, _ map[string]string) bool {
			return id == sel.id || slices.Contains(owners, sel.id)
		}
	}
	sel.has = func(p *result.Pod) bool { return has(workload.PodID(p), p.Owners, p.Labels) }
	among := func(cluster string, pods []result.Pod) (found []pod) {
		for i := range pods {
			if p := &pods[i]; sel.has(p) {
				found = append(found, s.pod(cluster, p))
			}
		}
		return found
	}
	for _, cluster := range s.clusters {
		sel.pods = append(sel.pods, among(cluster.Name, cluster.Pods)...)
		for i := range cluster.Evicted {
			if p := &cluster.Evicted[i]; sel.has(p) {
				sel.evicted = append(sel.evicted, pod{Pod: p, cluster: cluster.Name})
			}
		}
		for _, r := range cluster.Refusals {
			if has(r.Object, r.Owners, r.Labels) {
				sel.refusals = append(sel.refusals, r)
			}
		}
		for i := range cluster.Workloads {
			if w := &cluster.Workloads[i]; has(w.ID, w.Owners, w.PodLabels) {
				sel.workloads = append(sel.workloads, w)
				if w.Rollout != "" && (w.ID == sel.id || set.Selector != nil && len(w.Owners) == 0) {
					sel.tops = append(sel.tops, w)
				}
			}
		}
	}
	switch {
	case len(sel.pods)+len(sel.workloads) > 0:
	case len(sel.evicted) > 0 && (set.Selector != nil || sel.id.Kind == "Pod"):
	case set.Selector != nil:
		sel.absence = "no Pod or Pod template in namespace " + namespace + " matches"
		sel.hint = suggest(set.Selector.String(), s.podLabels(namespace))
	default:
		sel.absence, sel.hint = sel.id.String()+" does not exist"+inCluster(j.cluster), j.whereIs(s, sel.id)
	}
	return sel
}

func (s *scope) podLabels(namespace string) []string {
	var pairs []string
	for _, cluster := range s.clusters {
		for _, p := range cluster.Pods {
			for key, value := range p.Labels {
				if p.Namespace == namespace {
					pairs = append(pairs, key+"="+value)
				}
			}
		}
	}
	return pairs
}

// whereIs explains the absence of a workload.
func (j *judgement) whereIs(s *scope, id result.ObjectID) string {
	for _, p := range j.Observation.Propagations {
		if p.Object == id {
			return "Karmada did not deliver it (a propagation expectation can say so): " + karmadaReason(p)
		}
	}
	if j.existed(j.cluster, id) {
		return "it was refused or deleted, or is not a kind that has Pods"
	}
	var names []string
	for _, cluster := range s.clusters {
		for _, w := range workload.All(cluster) {
			if w.Exists {
				names = append(names, w.ID.String())
			}
		}
	}
	return suggest(id.String(), names)
}

// placed writes Pods with their nodes.
func (s *scope) placed(pods []pod) string {
	texts := make([]string, len(pods))
	for i, p := range pods {
		texts[i] = p.Name + " on " + s.nodes[p.at].label
	}
	return list(texts)
}
