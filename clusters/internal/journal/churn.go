package journal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Nothing that comes to rest goes beyond these between two requests.
const (
	// mostReplaced is how many new Pods an owner can lose, beyond the number that it has, and how many
	// ReplicaSets a Deployment can make.
	mostReplaced = 20
	// mostRewritten is how often an object can change while nothing comes or goes and no Pod changes.
	mostRewritten = 100
)

// churn finds the changes that would go on for ever.
type churn struct {
	created   map[types.UID]bool
	replaced  map[types.UID]int
	rewritten map[string]int
	// latest is the change that was last counted as a replacement, and overwritten a key past its limit.
	latest      *Entry
	overwritten string
}

func newChurn() churn {
	return churn{created: map[types.UID]bool{}, replaced: map[types.UID]int{}, rewritten: map[string]int{}}
}

func (c *churn) record(before, after *Entry) {
	was, is := podOf(before), podOf(after)
	if before == nil || after == nil || is != nil {
		clear(c.rewritten)
	} else if c.rewritten[after.Key]++; c.rewritten[after.Key] > mostRewritten {
		c.overwritten = after.Key
	}
	switch {
	case before == nil && is != nil:
		c.created[is.UID] = true
	case before == nil && after != nil && after.Resource == ReplicaSets:
		c.replace(after)
	case living(was) && !living(is) && c.created[was.UID]:
		delete(c.created, was.UID)
		// Each preemption makes room for a Pod of higher priority, so there is an end to them.
		if disruption(was).Reason != corev1.PodReasonPreemptionByScheduler {
			c.replace(cmp.Or(after, before))
		}
	}
}

func (c *churn) replace(entry *Entry) {
	if owner := controllerOf(entry); owner != "" {
		c.replaced[owner]++
		if c.latest == nil || c.replaced[owner] >= c.replaced[controllerOf(c.latest)] {
			c.latest = entry
		}
	}
}

func disruption(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// ForgetChurn starts the counts behind [Journal.Loop] afresh.
func (j *Journal) ForgetChurn() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.churn = newChurn()
}

// Loop describes changes that show no sign of ending, or is empty.
func (j *Journal) Loop() string {
	j.mu.RLock()
	latest, overwritten := j.churn.latest, j.churn.overwritten
	replaced := j.churn.replaced[controllerOf(latest)]
	j.mu.RUnlock()
	if overwritten != "" {
		return strings.TrimPrefix(overwritten, Prefix) + " never comes to rest: it is changed again and again"
	}
	if replaced <= mostReplaced {
		return ""
	}
	owner := *metav1.GetControllerOfNoCopy(latest.Object())
	alive := slices.DeleteFunc(Children[*corev1.Pod](j, owner.UID), func(pod *corev1.Pod) bool { return !living(pod) })
	if replaced <= mostReplaced+len(alive) {
		return ""
	}
	if above, ok := j.Controllers()[owner.UID]; ok {
		owner = above
	}
	what := "it makes one ReplicaSet after another, as it does when admission changes their Pod template"
	if pod := podOf(latest); pod != nil {
		what = fmt.Sprintf("its Pods are replaced again and again (%s)", cmp.Or(pod.Status.Message, disruption(pod).Message, "they are deleted"))
	}
	return fmt.Sprintf("%s/%s/%s never comes to rest: %s", latest.Object().GetNamespace(), strings.ToLower(owner.Kind), owner.Name, what)
}
