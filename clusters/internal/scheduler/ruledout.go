package scheduler

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// RuledOut tries a twin of each Pod against one filter at a time. That takes a few probes
// whatever the number of nodes, and shows every reason for each node, not only the first.
func (s *Scheduler) RuledOut(ctx context.Context, pods []*corev1.Pod) ([][]clusters.Exclusion, error) {
	var nodes []string
	for _, node := range journal.List[*corev1.Node](s.Journal, journal.Nodes) {
		nodes = append(nodes, node.Name)
	}
	slices.Sort(nodes)
	all := make([][]clusters.Exclusion, len(pods))
	for i, pod := range pods {
		all[i] = []clusters.Exclusion{}
		if !slices.Contains(s.Profiles, pod.Spec.SchedulerName) {
			continue
		}
		if len(pod.Spec.SchedulingGates) > 0 {
			all[i] = append(all[i], clusters.Exclusion{Cause: "gated", Nodes: nodes})
		}
		questions := questionsAbout(pod)
		var probes []*corev1.Pod
		for _, q := range questions {
			probes = append(probes, q.probes...)
		}
		passed, err := s.ask(ctx, probes...)
		if err != nil {
			return nil, err
		}
		for _, q := range questions {
			if rejected := q.rejected(nodes, passed); len(rejected) > 0 {
				all[i] = append(all[i], clusters.Exclusion{Cause: q.cause, Nodes: rejected})
			}
			passed = passed[len(q.probes):]
		}
	}
	return all, nil
}

// question is about one cause. A node fails it by rejecting the first probe and passing the
// second, if there is one.
type question struct {
	cause  string
	probes []*corev1.Pod
}

func (q question) rejected(nodes []string, passed []map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		if _, ok := passed[0][node]; ok || len(q.probes) == 1 {
			return ok
		}
		_, ok := passed[1][node]
		return !ok
	})
}

func questionsAbout(pod *corev1.Pod) []question {
	pod = withOwnClaims(pod)
	var questions []question
	for _, f := range filters {
		if f.cause == devices && len(pod.Spec.ResourceClaims) == 0 {
			continue
		}
		twin := asProbe(pod, probeProfile(pod.Spec.SchedulerName, f), wantNames)
		if f.cause != interPod {
			questions = append(questions, question{f.cause, []*corev1.Pod{twin}})
			continue
		}
		// One plugin decides both affinity and anti-affinity, so each twin keeps only one.
		if affinity := twin.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
			attracted := twin.DeepCopy()
			attracted.Spec.Affinity.PodAntiAffinity = nil
			if !attractsItself(pod) {
				attracted.Labels = nil
			}
			// Other Pods' anti-affinity still applies, and the plain twin shows where.
			plain := attracted.DeepCopy()
			plain.Spec.Affinity = nil
			questions = append(questions, question{"podAffinity", []*corev1.Pod{attracted, plain}})
			affinity.PodAffinity = nil
		}
		questions = append(questions, question{"podAntiAffinity", []*corev1.Pod{twin}})
	}
	return questions
}

// withOwnClaims names the Pod's ephemeral and templated claims outright: a twin has another name, and would
// look for claims of its own.
func withOwnClaims(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	for i, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name + "-" + volume.Name}
			pod.Spec.Volumes[i].VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: claim}
		}
	}
	for i, claim := range pod.Spec.ResourceClaims {
		if name, _ := resourceClaimName(pod, claim); name != nil {
			pod.Spec.ResourceClaims[i] = corev1.PodResourceClaim{Name: claim.Name, ResourceClaimName: name}
		}
	}
	return pod
}

func attractsItself(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		func(term corev1.PodAffinityTerm) bool {
			selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
			return err == nil && selector.Matches(labels.Set(pod.Labels))
		})
}
