package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

func (c *comparison) compareWorkloads(views pair[*view]) {
	ids := idsOf(both(views, func(v *view) map[result.ObjectID]*workloadView { return v.workloads }))
	// A workload's change is known before those that came after it are judged.
	slices.SortStableFunc(ids, func(a, b result.ObjectID) int { return cmp.Compare(views[to].turn(a), views[to].turn(b)) })
	for _, id := range ids {
		if !sameResidents(both(views, func(v *view) []resident { return residents(v.workload(id).Pods, as("")) })) {
			c.scattered[views[to].Name] = true
		}
	}
	for _, id := range ids {
		// What a CronJob has started depends on the clock.
		if id.Kind == "CronJob" {
			continue
		}
		workloads := both(views, func(v *view) *workloadView { return v.workload(id) })
		about := subject{views[to].Name, id}
		if c.compareCounts(about, views, workloads) {
			continue
		}
		c.compareCauses(about, views, workloads)
		c.compareRollouts(about, views, workloads)
		c.compareEvictions(about, views, workloads)
		c.compareNodes(about, views, workloads)
	}
}

// troubles counts the Pods that do not run, or that cannot be made.
func (f *workloadView) troubles() (text string, n int) {
	var parts []string
	for _, state := range []result.PodState{result.Pending, result.Unattended, result.NotStarted} {
		if count := len(f.In(state)); count > 0 {
			parts, n = append(parts, fmt.Sprint(count, " ", state)), n+count
		}
	}
	if f.Refused != "" {
		parts, n = append(parts, "Pods refused"), n+1
	}
	return strings.Join(parts, ", "), n
}

func (f *workloadView) counts() string {
	if !f.Exists {
		return "absent"
	}
	troubles, _ := f.troubles()
	finished := ""
	if n := len(f.In(result.Finished)); n > 0 {
		finished = fmt.Sprint(n, " finished")
	}
	return joined(", ", fmt.Sprint(len(f.In(result.Running)), " running"), finished, troubles)
}

// complaint is the deciding program's reason for a Pod that does not run.
func (f *workloadView) complaint() string {
	for _, pod := range f.Pods {
		if pod.State != result.Running && pod.State != result.Finished {
			return joined(": ", causeList(pod.Causes), pod.Message)
		}
	}
	return f.Refused
}

// compareCounts reports whether the counts differ. Then all else about the Pods does too.
func (c *comparison) compareCounts(about subject, views pair[*view], workloads pair[*workloadView]) bool {
	counts := both(workloads, (*workloadView).counts)
	if !differ(counts) {
		return false
	}
	var troubles pair[string]
	var troubled pair[int]
	for side, f := range workloads {
		troubles[side], troubled[side] = f.troubles()
	}
	sentElsewhere := differ(both(workloads, func(f *workloadView) bool { return f.Exists })) || workloads[from].Desired != workloads[to].Desired
	refusalsDiffer := differ(both(workloads, func(f *workloadView) bool { return f.Refused != "" }))
	switch pods := (topic{about, result.AspectPods}); {
	case c.diverted[about.id] && (!differ(troubles) || !workloads[to].Exists):
	case c.adrift[about.id] && sentElsewhere && !c.changed[about.id]:
		if differ(troubles) {
			c.noteTie(pods, counts)
		}
	case !refusalsDiffer && !c.oneSided(about, views) && c.byChance(views, workloads):
		c.noteTie(pods, counts)
	default:
		c.changed[about.id] = true
		worse := troubled[to] > troubled[from] || len(workloads[to].In(result.Running)) < len(workloads[from].In(result.Running))
		c.report(pods, breakingIf(worse), counts, reason(both(workloads, (*workloadView).complaint)))
	}
	return true
}

// oneSided reports whether the object was never more than one side's, as a new fixture is.
func (c *comparison) oneSided(about subject, views pair[*view]) bool {
	_, noted := c.standing[topic{about, result.AspectPods}]
	return !noted && differ(both(views, func(v *view) bool { return v.workloads[about.id] != nil || v.before.workload(about.id).Exists }))
}

func causeList(causes []result.Cause) string {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = string(cause)
	}
	return strings.Join(sorted(names), ", ")
}

func (c *comparison) compareCauses(about subject, views pair[*view], workloads pair[*workloadView]) {
	var said, shown pair[[]result.Cause]
	probed := true
	for side, f := range workloads {
		for _, pod := range f.pending {
			said[side], probed = append(said[side], pod.Causes...), probed && pod.RuledOut != nil
			for _, exclusion := range pod.RuledOut {
				shown[side] = append(shown[side], exclusion.Cause)
			}
		}
	}
	causes := both(said, causeList)
	// The causes are read from the scheduler's words. If its filters agree, only those have changed.
	if !differ(causes) || probed && !differ(both(shown, causeList)) {
		return
	}
	left := own(both(said, sorted))
	fixed := slices.ContainsFunc(slices.Concat(left[from], left[to]), result.Cause.Fixed) && about.id.Kind != "DaemonSet"
	if k := newContest(views, workloads, slices.Concat(workloads[from].pending, workloads[to].pending)); fixed || edited(workloads) || k.endsEven() && !c.volumesStrayed(k) {
		c.report(topic{about, result.AspectCauses}, result.Behavior, causes, workloads[to].pending[0].Message)
	}
}

func (c *comparison) compareRollouts(about subject, views pair[*view], workloads pair[*workloadView]) {
	rollouts := both(workloads, func(f *workloadView) string { return string(f.Rollout) })
	switch rollout := (topic{about, result.AspectRollout}); {
	case !differ(rollouts):
	case len(workloads[to].pending) > 0 && c.byChance(views, workloads):
		c.noteTie(rollout, both(rollouts, func(state string) string { return "its rollout " + state }))
	default:
		c.report(rollout, breakingIf(workloads[to].Rollout == result.RolloutStuck), rollouts, workloads[to].RolloutMessage)
	}
}

func (c *comparison) compareEvictions(about subject, views pair[*view], workloads pair[*workloadView]) {
	evicted := both(workloads, func(f *workloadView) int { return len(f.Evicted) })
	if !differ(evicted) || c.adrift[about.id] || c.diverted[about.id] {
		return
	}
	// Which Pods a budget lets go first is a race, and a Pod that is moved twice counts twice.
	blocked := both(views, func(v *view) bool { return v.drain != nil && len(v.drain.Blocked) > 0 })
	if blocked[from] || blocked[to] || len(views[to].altered) > 1 && evicted[from] > 0 && evicted[to] > 0 {
		return
	}
	if k := newContest(views, workloads, nil); k.even(k.rivals()) {
		values := both(evicted, func(n int) string { return fmt.Sprint(n, " evicted") })
		c.add(topic{about, result.AspectEvicted}, breakingIf(evicted[to] > evicted[from]), values, "")
	}
}

// compareDrain passes over a drain that was blocked by Pods which the other side had elsewhere.
func (c *comparison) compareDrain(views pair[*view]) {
	drains := both(views, func(v *view) *result.Drain { return cmp.Or(v.drain, &result.Drain{}) })
	blocked := both(drains, func(d *result.Drain) bool { return len(d.Blocked) > 0 })
	if !differ(blocked) {
		return
	}
	side, values := from, pair[string]{"blocked", "drained"}
	if blocked[to] {
		side, values = to, pair[string]{"drained", "blocked"}
	}
	node := drains[side].Node
	about := topic{subject{views[to].Name, result.ObjectID{Kind: "Node", Name: node}}, result.AspectDrain}
	for _, eviction := range drains[side].Blocked {
		id := views[side].workloadOf(result.ObjectID{Kind: "Pod", Namespace: eviction.Pod.Namespace, Name: eviction.Pod.Name})
		held := both(views, func(v *view) int {
			return len(slices.DeleteFunc(slices.Clone(v.before.workload(id).Pods), func(pod *result.Pod) bool { return pod.Node != node }))
		})
		if !differ(held) || c.changed[id] {
			c.add(about, breakingIf(blocked[to]), values, eviction.Message)
			return
		}
	}
	c.noteTie(about, both(values, func(state string) string { return "been " + state }))
}
