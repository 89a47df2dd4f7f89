package turns

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
)

// availabilityFacts says, of each set of Pods that has had fewer ready in this step than it has now,
// how many fewer. Two runs that differ in that can end alike, and still get different verdicts.
func (t *Turns) availabilityFacts() (facts []clusters.Fact) {
	if !t.Availability.Needed {
		return nil
	}
	// Going back from now, gained is how many more are ready than were then.
	gained, most := map[string]int{}, map[string]int{}
	for _, change := range slices.Backward(t.Journal.Readiness()) {
		for _, set := range t.setsOf(change.Pod) {
			if change.Ready {
				gained[set]++
			} else {
				gained[set]--
			}
			most[set] = max(most[set], gained[set])
		}
	}
	for set, fewer := range most {
		if fewer > 0 {
			facts = append(facts, t.fact("", fmt.Sprint(set, " has had ", fewer, " fewer ready")))
		}
	}
	return facts
}

func (t *Turns) setsOf(pod *corev1.Pod) []string {
	sets := []string{t.workloadOf(pod)}
	for _, text := range t.Availability.Selectors {
		selector, err := labels.Parse(text)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			sets = append(sets, pod.Namespace+" "+text)
		}
	}
	return sets
}

// racesPreemption reports whether a start has to wait for its turn for the sake of availability.
// Every other loss of a Pod comes before any placement, or waits for a start, so that a slow start
// makes it no worse. A preemption can come between the two.
func (t *Turns) racesPreemption() bool {
	return t.Availability.Needed && slices.ContainsFunc(t.Scheduler.Waiting(), t.mayPreempt)
}
