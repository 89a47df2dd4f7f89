package observe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

func (o observer) pod(pod *corev1.Pod) result.Pod {
	observed := result.Pod{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, Owners: o.ownersOf(pod), Node: pod.Spec.NodeName}
	observed.State, observed.Message = o.stateOf(pod)
	observed.Ready = observed.State == result.Running && clusters.IsReady(pod)
	switch {
	case observed.State != result.Pending:
	case len(pod.Spec.SchedulingGates) > 0:
		observed.Causes = []result.Cause{result.CauseGated}
	default:
		observed.Causes = causesIn(observed.Message)
	}
	describeRules(&observed, &pod.Spec)
	if observed.State == result.Pending {
		observed.NodeRules = nodeRules(&pod.Spec)
	}
	if decision, ok := o.state.Decisions[pod.UID]; ok {
		observed.Placement = placementOf(decision)
	}
	return observed
}

func (o observer) stateOf(pod *corev1.Pod) (result.PodState, string) {
	switch problem := o.state.NotStarted[pod.UID]; {
	case pod.Status.Phase == corev1.PodFailed && strings.HasPrefix(pod.Status.Message, clusters.RejectedPod):
		return result.NotStarted, pod.Status.Reason + ": " + pod.Status.Message
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return result.Finished, strings.TrimSpace(fmt.Sprint(pod.Status.Phase, " ", pod.Status.Message))
	case o.lost[pod.Spec.NodeName] && pod.DeletionTimestamp != nil:
		return result.Terminating, fmt.Sprintf("it stays Terminating, since %s does not answer", pod.Spec.NodeName)
	case o.lost[pod.Spec.NodeName]:
		return result.Unreachable, o.whyItStays(pod)
	case pod.Spec.NodeName != "" && !o.nodes[pod.Spec.NodeName]:
		return result.NotStarted, fmt.Sprintf("it names the node %s, which does not exist", pod.Spec.NodeName)
	case problem != "":
		return result.NotStarted, problem
	case pod.Spec.NodeName != "":
		return result.Running, unsetGates(pod)
	case len(pod.Spec.SchedulingGates) == 0 && !slices.Contains(o.state.Schedulers, pod.Spec.SchedulerName):
		return result.Unattended, fmt.Sprintf("it asks for the scheduler %q, and the topology's schedulerConfig has no such profile", pod.Spec.SchedulerName)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			return result.Pending, condition.Message
		}
	}
	if len(pod.Spec.ResourceClaims) > 0 {
		return result.Pending, noClaim
	}
	return result.Pending, ""
}

// unsetGates says which readiness gates keep a running Pod from being ready.
func unsetGates(pod *corev1.Pod) string {
	var unset []string
	for _, gate := range pod.Spec.ReadinessGates {
		if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate.ConditionType }) {
			unset = append(unset, string(gate.ConditionType))
		}
	}
	if len(unset) == 0 {
		return ""
	}
	return "nothing has set the readiness gate " + strings.Join(unset, ", ")
}

func placementOf(decision clusters.Decision) *result.Placement {
	placement := &result.Placement{Order: decision.Order, Route: result.Scheduled, Eligible: decision.Eligible, Tied: decision.Tied}
	switch {
	case decision.Pinned:
		placement.Route = result.Pinned
	case decision.Preempted:
		placement.Route = result.Preempted
	}
	for _, score := range decision.Scores {
		placement.Scores = append(placement.Scores, result.NodeScore(score))
	}
	return placement
}

// describeRules notes which node labels and which other Pods the Pod's placement depends on.
func describeRules(pod *result.Pod, spec *corev1.PodSpec) {
	keys := slices.Collect(maps.Keys(spec.NodeSelector))
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	if nodes := affinity.NodeAffinity; nodes != nil {
		terms := slices.Clone(ptr.Deref(nodes.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms)
		for _, preferred := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, preferred.Preference)
		}
		for _, term := range terms {
			for _, expression := range term.MatchExpressions {
				keys = append(keys, expression.Key)
			}
		}
	}
	slices.Sort(keys)
	pod.NodeLabelKeys = slices.Compact(keys)
	if pods := affinity.PodAffinity; pods != nil {
		pod.Attracted = selectorsOf(pods.RequiredDuringSchedulingIgnoredDuringExecution, pods.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if pods := affinity.PodAntiAffinity; pods != nil {
		pod.Repelled = selectorsOf(pods.RequiredDuringSchedulingIgnoredDuringExecution, pods.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func selectorsOf(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) []string {
	terms := slices.Clone(required)
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	var selectors []string
	for _, term := range terms {
		if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && term.LabelSelector != nil {
			selectors = append(selectors, selector.String())
		}
	}
	return selectors
}
