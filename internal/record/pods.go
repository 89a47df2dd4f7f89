package record

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/workload"
)

// mostCounted is the most nodes that a new perNode lists.
const mostCounted = 8

func (r *recorder) workloads(onlyNews bool) []scenario.Expectation {
	var expect []scenario.Expectation
	for _, cluster := range workload.Clusters(r.seen) {
		earlier := map[result.ObjectID]*podSet{}
		if before := r.before.Cluster(cluster.Name); before != nil {
			for _, g := range podSetsOf(before) {
				earlier[g.id] = g
			}
		}
		for _, g := range podSetsOf(cluster) {
			// What a CronJob has started depends on the clock.
			if g.id.Kind == "CronJob" || r.sentByChance(g.id) || r.waitsByChance(g) || onlyNews && !r.sent(g.id) && g.isLike(earlier[g.id]) {
				continue
			}
			d := draft{r, g, scenario.ExpectPods{Base: r.base(cluster.Name), Pods: scenario.PodSet{Ref: r.ref(g.id)}}}
			if d.describe(); r.holds(g.id, &d.e) {
				expect = append(expect, &d.e)
			}
		}
	}
	return expect
}

func (g *podSet) isLike(other *podSet) bool {
	return other != nil && len(g.pending) == len(other.pending) && g.stuck == other.stuck && (g.refused == "") == (other.refused == "") &&
		slices.EqualFunc(g.running, other.running, func(a, b *result.Pod) bool { return a.Name == b.Name && a.Node == b.Node })
}

// draft is a pods expectation in the making.
type draft struct {
	*recorder
	*podSet
	e scenario.ExpectPods
}

// try keeps a change if the field then holds.
func (d *draft) try(field string, change func(*scenario.ExpectPods)) bool {
	changed := d.e
	change(&changed)
	check := d.judge(d.seen, d.id, &changed)
	if failedOn(check, field) || check.Skipped != "" {
		return false
	}
	d.e = changed
	return true
}

func (d *draft) describe() {
	d.e.Running, d.e.Refused = new(exactly(len(d.running))), refusal(d.refused)
	if len(d.pending) > 0 {
		d.e.Pending, d.e.Because = new(exactly(len(d.pending))), d.causes()
	}
	if d.stuck && len(d.pending) == 0 && d.refused == "" {
		d.e.Rollout = result.RolloutStuck
	}
	if len(d.running) == 0 {
		return
	}
	d.tryEligible()
	if len(d.perNode()) <= mostCounted && d.tryPerNode() {
		return
	}
	if d.e.Eligible == nil || !maps.Equal(d.best(), d.eligible()) {
		d.tryNodes()
	}
	for _, by := range d.labelKeys() {
		if d.trySpread(by) {
			return
		}
	}
}

// causes are those in the verdict on every Pending Pod.
func (g *podSet) causes() []scenario.Because {
	var because []scenario.Because
	for _, cause := range result.Causes() {
		if len(g.pending) > 0 && !slices.ContainsFunc(g.pending, func(pod *result.Pod) bool { return !slices.Contains(pod.Causes, cause) }) {
			because = append(because, scenario.Because{Cause: cause})
		}
	}
	return because
}

// refusal matches the part of a controller's complaint that has no generated name in it.
func refusal(message string) *regexp.Regexp {
	if message == "" {
		return nil
	}
	if denials := admission.Denials(strings.TrimPrefix(message, "Error creating: ")); len(denials) > 0 && strings.Contains(message, denials[0].Policy) {
		return quote(denials[0].Policy)
	}
	return quote(cmp.Or(regexp.MustCompile(`is (forbidden|invalid)|denied`).FindString(message), message))
}

func (d *draft) tryEligible() bool {
	// With ties of its own, a workload may owe its eligible nodes to them.
	unsettled := slices.ContainsFunc(d.unsettledIn(d.seen), func(g *podSet) bool { return slices.Contains(d.running, g.running[0]) })
	if len(d.running) > 0 && (d.exposed(d.podSet) || unsettled && !maps.Equal(d.eligible(), d.open(d.running))) {
		return false
	}
	return d.try("eligible", func(e *scenario.ExpectPods) { e.Eligible = d.nodeSet(d.eligible()) })
}

func (d *draft) tryPerNode() bool {
	// A DaemonSet's Pods have no choice, whatever the others do.
	return (!d.exposed(d.podSet) || d.id.Kind == "DaemonSet") && d.try("perNode", func(e *scenario.ExpectPods) { e.PerNode = d.perNode() })
}

// tryNodes names the fewest nodes that are sure to hold the Pods, unless that is all of them.
func (d *draft) tryNodes() {
	sets := []map[string]bool{d.best(), d.eligible(), d.open(d.running)}
	if d.exposed(d.podSet) {
		sets = sets[2:]
	}
	for _, set := range sets {
		if len(set) < len(d.nodes()) && d.try("nodes", func(e *scenario.ExpectPods) { e.Nodes = d.nodeSet(set) }) {
			return
		}
	}
}

func (d *draft) trySpread(by string) bool {
	required := slices.ContainsFunc(d.running, func(pod *result.Pod) bool {
		return slices.ContainsFunc(pod.RuledOut, func(x result.Exclusion) bool {
			return x.Cause == result.CausePodAntiAffinity || x.Cause == result.CauseTopologySpread
		})
	})
	most, used := d.domains(by)
	return used > 1 && (required || !d.exposed(d.podSet)) &&
		d.try("spread", func(e *scenario.ExpectPods) { e.Spread = &scenario.Spread{By: by, MaxPerDomain: &most} })
}
