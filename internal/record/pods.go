package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/workload"
)

// mostCounted is the most nodes that a new perNode lists.
const mostCounted = 8

// located is a workload in one cluster.
type located struct {
	cluster string
	id      result.ObjectID
}

// workloadsIn lists those that exist. What a CronJob has started depends on the clock.
func workloadsIn(seen *result.Observation) (order []located, all map[located]*workload.Workload) {
	all = map[located]*workload.Workload{}
	for _, cluster := range workload.Clusters(seen) {
		for _, w := range workload.All(cluster) {
			if at := (located{cluster.Name, w.ID}); w.Exists && w.ID.Kind != "CronJob" {
				order, all[at] = append(order, at), w
			}
		}
	}
	return order, all
}

// workloads describes each of them, or those that the step sent or changed, or that are in trouble.
func (r *recorder) workloads(onlyNews bool) (expect []scenario.Expectation) {
	var order []located
	found, news := map[located]podSet{}, map[result.ObjectID]bool{}
	for _, v := range r.views {
		_, before := workloadsIn(v.before)
		names, all := workloadsIn(v.seen)
		for _, at := range names {
			if found[at] == nil {
				order = append(order, at)
			}
			found[at] = append(found[at], all[at])
			news[at.id] = news[at.id] || isNews(all[at], before[at])
		}
	}
	// One that Karmada sends to different members in different outcomes is counted over them all.
	roams, done := map[result.ObjectID]bool{}, map[result.ObjectID]bool{}
	for _, at := range order {
		roams[at.id] = roams[at.id] || len(found[at]) < len(r.views)
	}
	for _, at := range order {
		if onlyNews && !news[at.id] && !r.sent(at.id) || done[at.id] {
			continue
		}
		e := scenario.ExpectPods{Base: r.base(at.cluster), Pods: scenario.PodSet{Ref: r.ref(at.id)}}
		pods := found[at]
		if roams[at.id] {
			e.Base, done[at.id] = scenario.Base{}, true
			pods = r.selected(&e, at.id)
		}
		expect = append(expect, r.newDraft(at.id, pods, e).describe()...)
	}
	return expect
}

func isNews(w, before *workload.Workload) bool {
	troubled := w.Refused+w.Hindrance != "" || len(w.In(result.Running))+len(w.In(result.Finished)) < len(w.Pods)
	return troubled || before == nil || w.Rollout != before.Rollout || before.Refused != "" ||
		!slices.EqualFunc(w.Pods, before.Pods, func(a, b *result.Pod) bool { return a.Name == b.Name && a.Node == b.Node && a.State == b.State })
}

// draft is a pods expectation in the making.
type draft struct {
	*recorder
	podSet
	id    result.ObjectID
	nodes nodeLabels
	e     scenario.ExpectPods
}

func (r *recorder) newDraft(id result.ObjectID, pods podSet, e scenario.ExpectPods) *draft {
	d := &draft{recorder: r, podSet: pods, id: id, nodes: nodeLabels{}, e: e}
	for _, cluster := range r.clustersOf(&e, r.views[0].seen) {
		for _, node := range cluster.Nodes {
			d.nodes[node.Name] = node.Labels
		}
	}
	return d
}

// try keeps a change if the field then holds in every outcome.
func (d *draft) try(field string, change func(*scenario.ExpectPods)) bool {
	changed := d.e
	change(&changed)
	check := d.judge(d.id, &changed)
	if failedOn(check, field) || check.Skipped != "" {
		return false
	}
	d.e = changed
	return true
}

// describe gives one expectation, and more if the manifests state more guarantees than it has room for.
func (d *draft) describe() []scenario.Expectation {
	d.e.Running, d.e.Refused = d.countIn(result.Running), refusal(d.refused())
	if len(d.in(result.NotStarted)) > 0 {
		d.e.CannotStart = d.countIn(result.NotStarted)
	}
	if len(d.in(result.Pending)) > 0 {
		d.e.Pending = d.countIn(result.Pending)
		d.tryCauses()
	} else if d.refused() == "" && d.podSet[0].Rollout == result.RolloutStuck {
		d.try("rollout", func(e *scenario.ExpectPods) { e.Rollout = result.RolloutStuck })
	}
	if len(d.in(result.NotStarted)) > 0 {
		d.e.CannotStart = d.countIn(result.NotStarted)
	}
	check := d.judge(d.id, &d.e)
	if check.Failed() || check.Skipped != "" {
		d.unrecorded = append(d.unrecorded, fmt.Sprintf("no expectation holds of %s in every outcome: %s", d.id, complaint(check)))
		return nil
	}
	if len(d.in(result.Running)) == 0 {
		return []scenario.Expectation{&d.e}
	}
	more := d.tryGuarantees()
	d.tryEligible()
	pinned := len(d.perNode()) <= mostCounted && d.tryPerNode()
	if !pinned && (d.e.Eligible == nil || !d.best().Equal(d.eligible())) {
		d.tryNodes()
	}
	return append([]scenario.Expectation{&d.e}, more...)
}

func complaint(check result.Check) string {
	if !check.Failed() {
		return check.Skipped
	}
	m := check.Mismatches[0]
	return strings.TrimSuffix(m.Field+": "+m.Actual+"; "+m.Why, "; ")
}

func (d *draft) tryCauses() {
	d.e.Because = nil
	d.try("because", func(e *scenario.ExpectPods) { e.Because = d.causes() })
}

// refusal matches the part of a controller's complaint that has no generated name in it.
func refusal(message string) *regexp.Regexp {
	if message == "" {
		return nil
	}
	denials := admission.Denials(strings.TrimPrefix(message, "Error creating: "))
	if len(denials) > 0 && strings.Contains(message, denials[0].Policy) {
		return quote(denials[0].Policy)
	}
	return quote(cmp.Or(regexp.MustCompile(`is (forbidden|invalid)|denied`).FindString(message), message))
}

func (d *draft) tryEligible() bool {
	// A node that has gone since would only puzzle the reader.
	return sets.KeySet(d.nodes).IsSuperset(d.eligible()) && (!d.wary || d.eligible().Equal(d.open(d.nodes))) &&
		d.try("eligible", func(e *scenario.ExpectPods) { e.Eligible = d.nodeSet(d.eligible(), d.nodes) })
}

func (d *draft) tryPerNode() bool {
	used := sets.KeySet(d.perNode())
	// A DaemonSet's Pods have no choice, whatever the others do.
	return (!d.wary || d.id.Kind == "DaemonSet") && used.IsSuperset(d.best().Intersection(sets.KeySet(d.nodes))) &&
		d.try("perNode", func(e *scenario.ExpectPods) { e.PerNode = d.perNode() })
}

// tryNodes names the fewest nodes that hold the Pods, unless that is all of them.
func (d *draft) tryNodes() {
	set := d.best().Intersection(sets.KeySet(d.nodes))
	if d.wary {
		set = d.open(d.nodes)
	}
	if len(set) > 0 && len(set) < len(d.nodes) {
		d.try("nodes", func(e *scenario.ExpectPods) { e.Nodes = d.nodeSet(set, d.nodes) })
	}
}
