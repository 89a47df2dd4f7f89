package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
)

// contest is what one workload competes with other Pods for. Its outcome hangs on a tie-break only
// if those Pods stand differently on the two sides, in a way that no swap of equal nodes undoes.
type contest struct {
	views     pair[*view]
	workloads pair[*workloadView]
	// pod is the one that was kept from some nodes, and shut has those that it could never use.
	pod    *result.Pod
	shut   []string
	causes map[result.Cause]bool
}

// newContest takes the Pods that were kept from nodes.
func newContest(views pair[*view], workloads pair[*workloadView], pods []*result.Pod) *contest {
	k := &contest{views: views, workloads: workloads, pod: workloads[to].sample(), causes: map[result.Cause]bool{}}
	for _, pod := range pods {
		k.pod, k.shut = pod, pod.Shut()
		for _, exclusion := range pod.RuledOut {
			if len(without(exclusion.Nodes, k.shut)) > 0 {
				k.causes[exclusion.Cause] = true
			}
		}
	}
	if views[from].preempted || views[to].preempted {
		k.causes[result.CauseResources], k.causes[result.CausePodAntiAffinity] = true, true
	}
	return k
}

func selects(selectors []string, pod *result.Pod) bool {
	return slices.ContainsFunc(selectors, func(selector string) bool {
		parsed, err := labels.Parse(selector)
		return err != nil || parsed.Matches(labels.Set(pod.Labels))
	})
}

// role says how another Pod bears on the contest, and is empty if it does not.
func (k *contest) role(other *result.Pod) string {
	var roles []string
	// A Pod that asks for nothing still takes one of a node's places.
	byNumber := k.pod.Demands == "" || strings.Contains(k.pod.Message, "Too many pods")
	if (k.causes[result.CauseResources] || k.causes[result.CausePorts]) && (other.Demands != "" || byNumber) {
		roles = append(roles, "takes "+other.Demands)
	}
	if k.causes[result.CausePodAffinity] && selects(k.pod.Attracted, other) ||
		k.causes[result.CausePodAntiAffinity] && (selects(k.pod.Repelled, other) || selects(other.Repelled, k.pod)) {
		roles = append(roles, "selected")
	}
	// The observation lacks the selectors of spread constraints, which take in a Pod's own labels.
	if k.causes[result.CauseTopologySpread] && other.Namespace == k.pod.Namespace {
		for key, value := range k.pod.Labels {
			if has, ok := other.Labels[key]; ok && has == value {
				return joined(",", append(roles, "spread")...)
			}
		}
	}
	return joined(",", roles...)
}

// rivals lists the other workloads that bear on the contest.
func (k *contest) rivals() []result.ObjectID {
	ids := slices.Concat(
		idsOf(both(k.views, func(v *view) map[result.ObjectID]*workloadView { return v.workloads })),
		idsOf(both(k.views, func(v *view) map[result.ObjectID]*workloadView { return v.before.workloads })))
	slices.SortFunc(ids, compareIDs)
	return slices.DeleteFunc(slices.Compact(ids), func(id result.ObjectID) bool {
		for _, v := range k.views {
			for _, f := range []*workloadView{v.workload(id), v.before.workload(id)} {
				if id != k.workloads[to].ID && len(f.Pods) > 0 && k.role(f.sample()) != "" {
					return false
				}
			}
		}
		return true
	})
}

// even reports whether the workload met the same conditions on both sides, up to a swap of equals.
func (k *contest) even(rivals []result.ObjectID) bool {
	id, orderly := k.workloads[to].ID, k.views[from].orderly && k.views[to].orderly
	worse := to
	if len(k.workloads[from].In(result.Running)) < len(k.workloads[to].In(result.Running)) {
		worse = from
	}
	// Where a replica goes bears on how many fit only if they gather, or spread by two keys.
	placed := 0
	if len(k.pod.TopologyKeys) > 1 || selects(k.pod.Attracted, k.pod) {
		placed = min(len(k.workloads[from].fresh), len(k.workloads[to].fresh))
	}
	keys := slices.Clone(k.pod.TopologyKeys)
	var lists pair[[]resident]
	for side, v := range k.views {
		lists[side] = slices.Concat(residents(v.before.workload(id).Pods, as("own")), residents(k.workloads[side].fresh[:placed], as("own")))
	}
	for _, rival := range rivals {
		running := both(k.views, func(v *view) int { return len(v.workload(rival).In(result.Running)) })
		// A rival that came later, or that lost out on the same side, took nothing from this workload.
		idle := orderly && k.views[to].turn(rival) >= k.views[to].turn(id) ||
			!orderly && running[worse] < running[1-worse] && !k.causes[result.CausePodAffinity]
		for side, v := range k.views {
			role := func(pod *result.Pod) string {
				if len(pod.Attracted)+len(pod.Repelled)+len(k.pod.TopologyKeys) > 0 {
					return k.role(pod) + " " + rival.String()
				}
				return k.role(pod)
			}
			keys = append(keys, v.workload(rival).sample().TopologyKeys...)
			if idle || !orderly {
				lists[side] = append(lists[side], residents(v.before.workload(rival).Pods, func(pod *result.Pod) string { return "was " + role(pod) })...)
			}
			if !idle {
				lists[side] = append(lists[side], residents(v.workload(rival).Pods, role)...)
			}
		}
	}
	return k.symmetric(keys, lists)
}

// endsEven is [contest.even] for the state after the step, which is the one that a Pending Pod's
// causes describe.
func (k *contest) endsEven() bool {
	var keys []string
	var lists pair[[]resident]
	for _, id := range append(k.rivals(), k.workloads[to].ID) {
		for side, v := range k.views {
			keys = append(keys, v.workload(id).sample().TopologyKeys...)
			lists[side] = append(lists[side], residents(v.workload(id).Pods, as(id.String()))...)
		}
	}
	return k.symmetric(keys, lists)
}

// symmetric takes one side's nodes for both, so that nodes that really differ are not put down to a tie.
func (k *contest) symmetric(keys []string, lists pair[[]resident]) bool {
	return symmetric(both(lists, func(list []resident) coloring { return k.views[to].color(k.describe, sorted(keys), list) }))
}

func (k *contest) describe(node *result.Node) string {
	_, shut := slices.BinarySearch(k.shut, node.Name)
	description := fmt.Sprint(shut, node.Taints, node.Cordoned)
	if k.causes[result.CauseResources] {
		description += fmt.Sprint(node.Allocatable)
	}
	return description
}

// volumesStrayed reports whether the workload's volumes may have been bound by different tie-breaks.
func (c *comparison) volumesStrayed(k *contest) bool {
	barred := both(k.workloads, func(f *workloadView) []string { return barredByVolumes(f.sample()) })
	return c.scattered[k.views[to].Name] && !equal(barred) &&
		len(barred[from]) < len(k.views[from].Nodes) && len(barred[to]) < len(k.views[to].Nodes)
}

// byChance reports whether a difference in how a workload fared can follow from a tie-break.
func (c *comparison) byChance(views pair[*view], workloads pair[*workloadView]) bool {
	id := workloads[to].ID
	if c.changed[id] || edited(workloads) || workloads[from].Desired != workloads[to].Desired && !c.adrift[id] {
		return false
	}
	if tried := both(workloads, (*workloadView).tried); len(tried[from]) > 0 && len(tried[to]) > 0 && len(views[to].altered) <= 1 &&
		!slices.Equal(views[from].open(tried[from]), views[to].open(tried[to])) {
		return false
	}
	k := newContest(views, workloads, slices.Concat(workloads[from].pending, workloads[to].pending))
	rivals := k.rivals()
	for _, rival := range rivals {
		if c.changed[rival] || edited(both(views, func(v *view) *workloadView { return v.workload(rival) })) {
			return false
		}
	}
	return c.volumesStrayed(k) || !k.even(rivals)
}
