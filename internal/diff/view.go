package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// workloadView is one workload of a view.
type workloadView struct {
	workload.Workload
	// fresh are the Pods that got their nodes in this step, in order.
	fresh, pending []*result.Pod
}

// view is one cluster of one side after one step.
type view struct {
	*result.Cluster
	drain     *result.Drain
	names     *aliases
	workloads map[result.ObjectID]*workloadView
	tops      map[result.ObjectID]result.ObjectID
	nodes     map[string]*result.Node
	// before is the view of the step before, and empty for the first.
	before *view
	// altered has the nodes that came, went or changed in this step.
	altered []string
	// turns has the place of each object among the step's requests.
	turns map[result.ObjectID]int
	// orderly is set if Pods only arrived, and workload by workload, so that each was placed on a
	// state that the observation shows.
	orderly, preempted bool
}

func newView(seen *result.Observation, cluster string, before *view, names *aliases) *view {
	v := &view{
		Cluster: seen.Cluster(cluster), names: names, before: cmp.Or(before, &view{Cluster: &result.Cluster{}}),
		workloads: map[result.ObjectID]*workloadView{}, tops: map[result.ObjectID]result.ObjectID{},
		nodes: map[string]*result.Node{}, turns: map[result.ObjectID]int{},
	}
	v.before.before = nil
	if seen.Drain != nil && seen.Drain.Cluster == cluster {
		v.drain = seen.Drain
	}
	for i, request := range seen.Requests {
		if request.Cluster == cluster {
			v.turns[names.of(request.Object)] = i
		}
	}
	for i := range v.Nodes {
		v.nodes[v.Nodes[i].Name] = &v.Nodes[i]
	}
	if before != nil {
		v.altered = slices.DeleteFunc(v.nodeNames(), func(name string) bool { return fmt.Sprint(v.nodes[name]) == fmt.Sprint(before.nodes[name]) })
	}
	for _, w := range v.Workloads {
		v.tops[w.ID] = names.of(workload.Top(w.ID, w.Owners))
	}
	for _, w := range workload.All(v.Cluster) {
		w.ID = names.of(w.ID)
		v.workloads[w.ID] = &workloadView{Workload: *w, pending: w.In(result.Pending)}
		for _, pod := range slices.Concat(w.Pods, w.Evicted) {
			v.tops[workload.PodID(pod)] = w.ID
		}
	}
	v.sortPods()
	return v
}

// nodeNames lists the nodes of this step and the one before.
func (v *view) nodeNames() []string {
	return sorted(slices.AppendSeq(slices.Collect(maps.Keys(v.nodes)), maps.Keys(v.before.nodes)))
}

func (v *view) workloadOf(id result.ObjectID) result.ObjectID {
	return cmp.Or(v.tops[id], v.names.of(id))
}

// workload returns an empty one for an object that the cluster does not have.
func (v *view) workload(id result.ObjectID) *workloadView {
	absent := &workloadView{}
	absent.ID = id
	return cmp.Or(v.workloads[id], absent)
}

func orderOf(pod *result.Pod) int {
	if pod.Placement == nil {
		return 0
	}
	return pod.Placement.Order
}

func (v *view) sortPods() {
	earlier := map[result.ObjectID]*result.Pod{}
	placed := 0
	for i, pod := range v.before.Pods {
		earlier[workload.PodID(&pod)] = &v.before.Pods[i]
		if pod.Node != "" {
			placed++
		}
	}
	var fresh []*result.Pod
	released := false
	for i := range v.Pods {
		pod := &v.Pods[i]
		was := earlier[workload.PodID(pod)]
		switch {
		case pod.Node == "":
		case was != nil && was.Node == pod.Node && orderOf(was) == orderOf(pod):
			placed--
		default:
			fresh, released = append(fresh, pod), released || was != nil
		}
	}
	slices.SortStableFunc(fresh, func(a, b *result.Pod) int { return cmp.Compare(orderOf(a), orderOf(b)) })
	v.orderly = placed == 0 && !released && len(v.Evicted)+len(v.altered) == 0
	var last *workloadView
	for _, pod := range fresh {
		f := v.workloads[v.tops[workload.PodID(pod)]]
		f.fresh = append(f.fresh, pod)
		if pod.Placement != nil && pod.Placement.Route == result.Pinned {
			continue
		}
		v.preempted = v.preempted || pod.Placement != nil && pod.Placement.Route == result.Preempted
		if last != nil && last != f && (v.turn(f.ID) <= v.turn(last.ID) || v.turn(f.ID) == noTurn) {
			v.orderly = false
		}
		last = f
	}
}

const noTurn = math.MaxInt

func (v *view) turn(id result.ObjectID) int {
	if turn, requested := v.turns[id]; requested {
		return turn
	}
	return noTurn
}

// sample is the Pod that best shows the workload's present rules, or an empty one.
func (f *workloadView) sample() *result.Pod {
	for _, pods := range [][]*result.Pod{f.pending, f.fresh, f.Pods} {
		if len(pods) > 0 {
			return pods[len(pods)-1]
		}
	}
	return &result.Pod{}
}

// rules has all that an observation shows of what the workload's Pods ask for.
func (f *workloadView) rules() []string {
	var rules []string
	for _, pod := range f.Pods {
		rules = append(rules, fmt.Sprint(pod.Demands, pod.NodeLabelKeys, pod.TopologyKeys, pod.Attracted, pod.Repelled))
	}
	rules = sorted(rules)
	for i := range rules {
		rules[i] = withoutGenerated(rules[i])
	}
	return sorted(rules)
}

// edited reports whether the two sides' Pods ask for different things.
func edited(f pair[*workloadView]) bool {
	return len(f[from].Pods) > 0 && len(f[to].Pods) > 0 && !equal(both(f, (*workloadView).rules))
}

// open lists the nodes that no fixed cause shuts to all of the Pods.
func (v *view) open(pods []*result.Pod) []string {
	all := slices.Sorted(maps.Keys(v.nodes))
	open := map[string]bool{}
	for _, pod := range pods {
		for _, node := range without(all, pod.Shut()) {
			open[node] = true
		}
	}
	return slices.Sorted(maps.Keys(open))
}
