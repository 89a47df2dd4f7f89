package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// troubledStates are those of a Pod that should run and does not.
var troubledStates = [...]result.PodState{result.Pending, result.Unattended, result.NotStarted, result.Unreachable}

// fate is what can become of one workload.
type fate struct {
	// exists and refused count outcomes.
	exists, refused   int
	running, finished span
	// troubled has an entry for each of troubledStates.
	troubled [len(troubledStates)]span
	evicted  span
	// complaint is the deciding program's reason for a Pod that does not run.
	complaint string
	// said are the causes in the scheduler's words, and shown those that its filters gave.
	said, shown        []result.Cause
	unprobed, hindered bool
	rolloutMessage     string
	places             places
	// seen has, by aspect, what single outcomes were like.
	seen map[result.Aspect][]string
}

func (s *possibleStep) addWorkloads(seen, before *result.Observation, names *aliases) {
	for _, cluster := range workload.Clusters(seen) {
		layout := newLayout(cluster, cmp.Or(before.Cluster(cluster.Name), &result.Cluster{}))
		for _, w := range workload.All(cluster) {
			id := names.of(w.ID)
			// What a CronJob has started depends on the clock.
			if id.Kind == "CronJob" {
				continue
			}
			f := entry(s.workloads, subject{cluster.Name, id})
			f.add(w)
			f.places.add(w, layout)
		}
	}
}

func (f *fate) add(w *workload.Workload) {
	f.evicted.add(len(w.Evicted))
	f.see(result.AspectEvicted, fmt.Sprint(len(w.Evicted)))
	if !w.Exists {
		return
	}
	f.exists++
	f.running.add(len(w.In(result.Running)))
	f.finished.add(len(w.In(result.Finished)))
	for i, state := range troubledStates {
		pods := w.In(state)
		f.troubled[i].add(len(pods))
		if len(pods) > 0 {
			f.complaint = cmp.Or(f.complaint, joined(": ", causeList(pods[0].Causes), pods[0].Message))
		}
	}
	if w.Refused != "" {
		f.refused++
	} else if w.Hindrance != "" {
		f.hindered = true
	}
	f.complaint = cmp.Or(f.complaint, w.Refused, w.Hindrance)
	var said []result.Cause
	for _, pod := range w.In(result.Pending) {
		said, f.unprobed = union(said, pod.Causes...), f.unprobed || pod.RuledOut == nil
		for _, exclusion := range pod.RuledOut {
			f.shown = union(f.shown, exclusion.Cause)
		}
	}
	f.said = union(f.said, said...)
	f.see(result.AspectCauses, causeList(said))
	f.see(result.AspectRollout, string(w.Rollout))
	counts := []int{len(w.Pods), len(w.In(result.Running)), len(w.In(result.Pending)), len(w.In(result.Finished))}
	f.see(result.AspectPods, fmt.Sprint(counts, w.Refused != "", w.Hindrance != ""))
	if w.Rollout == result.RolloutStuck {
		f.rolloutMessage = w.RolloutMessage
	}
}

func (f *fate) see(aspect result.Aspect, value string) {
	if f.seen == nil {
		f.seen = map[result.Aspect][]string{}
	}
	f.seen[aspect] = union(f.seen[aspect], value)
}

func differenceOf(about topic, fates pair[*fate], severity result.Severity, values pair[string], why string) difference {
	return difference{about, severity, values, why, both(fates, func(f *fate) []string { return f.seen[about.aspect] })}
}

// over counts the outcomes in which the workload was not there, as when Karmada sent it elsewhere.
func (f fate) over(outcomes int) *fate {
	if f.exists > 0 && f.exists < outcomes {
		f.running.add(0)
		for i := range f.troubled {
			f.troubled[i].add(0)
		}
	}
	return &f
}

// troubles words the Pods that do not run or cannot be made, and counts the most that there can be.
func (f *fate) troubles() (text string, most int) {
	var parts []string
	for i, count := range f.troubled {
		if count.most > 0 {
			parts, most = append(parts, fmt.Sprint(count, " ", troubledStates[i])), most+count.most
		}
	}
	if f.hindered {
		parts, most = append(parts, "a request refused"), most+1
	}
	switch f.refused {
	case 0:
		return strings.Join(parts, ", "), most
	case f.exists:
		parts = append(parts, "Pods refused")
	default:
		parts = append(parts, "Pods refused in some outcomes")
	}
	return strings.Join(parts, ", "), most + 1
}

func (f *fate) counts() string {
	if f.exists == 0 {
		return "absent"
	}
	troubles, _ := f.troubles()
	finished := ""
	if f.finished.most > 0 {
		finished = fmt.Sprint(f.finished, " finished")
	}
	return joined(", ", fmt.Sprint(f.running, " running"), finished, troubles)
}

func (c *comparison) compareWorkloads(steps pair[*possibleStep]) {
	for _, about := range keysOf(both(steps, func(s *possibleStep) map[subject]*fate { return s.workloads }), compareSubjects) {
		fates := both(steps, func(s *possibleStep) *fate { return cmp.Or(s.workloads[about], &fate{}).over(s.outcomes) })
		// If the counts differ, all else about the Pods does too.
		if differ(both(fates, (*fate).counts)) {
			c.compareCounts(about, fates)
			continue
		}
		c.compareCauses(about, fates)
		c.compareRollouts(about, fates)
		c.compareEvictions(about, fates)
		c.comparePlaces(about, both(fates, func(f *fate) *places { return &f.places }))
	}
}

func (c *comparison) compareCounts(about subject, fates pair[*fate]) {
	var troubles pair[string]
	var troubled pair[int]
	for side, f := range fates {
		troubles[side], troubled[side] = f.troubles()
	}
	if c.diverted[about.id] && (!differ(troubles) || fates[to].exists == 0) {
		return
	}
	before, after := fates[from].running, fates[to].running
	worse := troubled[to] > troubled[from] || after.least < before.least || after.most < before.most
	why := reason(both(fates, func(f *fate) string { return f.complaint }))
	c.report(differenceOf(topic{about, result.AspectPods}, fates, breakingIf(worse), both(fates, (*fate).counts), why))
}

func causeList(causes []result.Cause) string {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = string(cause)
	}
	return strings.Join(sorted(names), ", ")
}

func (c *comparison) compareCauses(about subject, fates pair[*fate]) {
	said := both(fates, func(f *fate) string { return causeList(f.said) })
	// The causes are read from the scheduler's words. If its filters agree, only those have changed.
	reworded := !fates[from].unprobed && !fates[to].unprobed && equal(both(fates, func(f *fate) []result.Cause { return f.shown }))
	if differ(said) && !reworded {
		c.report(differenceOf(topic{about, result.AspectCauses}, fates, result.Behavior, said, fates[to].complaint))
	}
}

func (c *comparison) compareRollouts(about subject, fates pair[*fate]) {
	rollouts := both(fates, func(f *fate) string { return joined(" or ", f.seen[result.AspectRollout]...) })
	if differ(rollouts) {
		stuck := strings.Contains(rollouts[to], string(result.RolloutStuck))
		c.report(differenceOf(topic{about, result.AspectRollout}, fates, breakingIf(stuck), rollouts, fates[to].rolloutMessage))
	}
}

func (c *comparison) compareEvictions(about subject, fates pair[*fate]) {
	evicted := both(fates, func(f *fate) string { return fmt.Sprint(f.evicted, " evicted") })
	if differ(evicted) && !c.diverted[about.id] {
		worse := fates[to].evicted.most > fates[from].evicted.most
		c.record(differenceOf(topic{about, result.AspectEvicted}, fates, breakingIf(worse), evicted, ""))
	}
}

// drain is how the drain of one node can end.
type drain struct {
	ends    []string
	refusal string
}

func (s *possibleStep) addDrain(seen *result.Drain) {
	if seen == nil {
		return
	}
	d, end := entry(s.drains, subject{seen.Cluster, result.ObjectID{Kind: "Node", Name: seen.All()[0]}}), "drained"
	if len(seen.Blocked) > 0 {
		end, d.refusal = "blocked", seen.Blocked[0].Message
	}
	d.ends = union(d.ends, end)
}

func (c *comparison) compareDrains(steps pair[*possibleStep]) {
	for _, about := range keysOf(both(steps, func(s *possibleStep) map[subject]*drain { return s.drains }), compareSubjects) {
		drains := both(steps, func(s *possibleStep) *drain { return cmp.Or(s.drains[about], &drain{ends: []string{"drained"}}) })
		ends := both(drains, func(d *drain) string { return strings.Join(d.ends, " or ") })
		if differ(ends) {
			worse := ends[from] == "drained" || ends[to] == "blocked"
			why := cmp.Or(drains[to].refusal, drains[from].refusal)
			c.record(difference{topic{about, result.AspectDrain}, breakingIf(worse), ends, why, pair[[]string]{drains[from].ends, drains[to].ends}})
		}
	}
}
