package turns

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Layout lists what the cluster's future depends on.
func (t *Turns) Layout() clusters.Layout {
	layout := clusters.Layout{Coarse: t.isCoarse()}
	for _, node := range journal.List[*corev1.Node](t.Journal, journal.Nodes) {
		layout.Nodes = append(layout.Nodes, clusters.LayoutNode{Cluster: t.Cluster, Node: node})
	}
	switch {
	case layout.Coarse:
	case t.rehearsal != nil:
		layout.Facts = slices.Concat(t.podFacts(t.rehearsal.pods), t.rehearsal.facts)
	default:
		layout.Facts = slices.Concat(t.podFacts(journal.List[*corev1.Pod](t.Journal, journal.Pods)), t.otherFacts())
	}
	return layout
}

// otherFacts are those that are not about where a Pod is.
func (t *Turns) otherFacts() []clusters.Fact {
	facts := slices.Concat(t.workloadFacts(), t.volumeFacts(), t.heldFacts(), t.availabilityFacts(), t.upgradeFacts())
	for _, pod := range t.Journal.Stopped() {
		facts = append(facts, t.fact("", ownerOf(pod)+" lost a Pod"))
	}
	return facts
}

func (t *Turns) fact(node, what string) clusters.Fact {
	return clusters.Fact{Cluster: t.Cluster, Node: node, What: what}
}

// The stages of a Pod, as facts tell them apart.
const (
	waiting     = "waiting"
	bound       = "bound"
	terminating = "terminating"
)

// podFact is a Pod at a stage, on a node or bound for one.
func (t *Turns) podFact(pod *corev1.Pod, stage, node string) clusters.Fact {
	fact := t.fact(node, t.class(pod)+" "+stage)
	if _, eligible := t.Scheduler.Placed(pod.UID); t.Eligible && stage == bound {
		fact.What += " among " + strconv.Itoa(len(eligible))
	}
	if stage == bound {
		fact.Workload, fact.Revision = t.workloadOf(pod), ownerOf(pod)
	}
	return fact
}

// presentFact is a Pod as it is now.
func (t *Turns) presentFact(pod *corev1.Pod) clusters.Fact {
	picked, _ := t.Scheduler.Placed(pod.UID)
	switch node := cmp.Or(pod.Spec.NodeName, picked); {
	case pod.DeletionTimestamp != nil:
		return t.podFact(pod, terminating, node)
	case journal.Finished(pod):
		return t.podFact(pod, string(pod.Status.Phase), node)
	case node != "":
		return t.podFact(pod, bound, node)
	case pod.Status.NominatedNodeName != "":
		return t.podFact(pod, "nominated", pod.Status.NominatedNodeName)
	}
	return t.podFact(pod, waiting, targetOf(pod))
}

func (t *Turns) podFacts(pods []*corev1.Pod) (facts []clusters.Fact) {
	passed := map[clusters.Fact]bool{}
	for _, pod := range pods {
		facts = append(facts, t.presentFact(pod))
		if _, eligible := t.Scheduler.Placed(pod.UID); t.Eligible {
			for _, node := range eligible {
				passed[t.fact(node, t.class(pod)+" was eligible")] = true
			}
		}
	}
	return slices.AppendSeq(facts, maps.Keys(passed))
}

func (t *Turns) workloadFacts() (facts []clusters.Fact) {
	for _, resource := range journal.Workloads {
		for _, entry := range t.Journal.Entries(resource) {
			// The generation of a Deployment's ReplicaSet only counts the moves of its rollout.
			size := entry.Object().GetGeneration()
			if set, ok := entry.Object().(*appsv1.ReplicaSet); ok && metav1.GetControllerOfNoCopy(set) != nil {
				size = int64(ptr.Deref(set.Spec.Replicas, 1))
			}
			facts = append(facts, t.fact("", fmt.Sprint(entry.Key, " ", size)))
		}
	}
	return facts
}

func (t *Turns) heldFacts() (facts []clusters.Fact) {
	for _, pod := range t.transitions(false) {
		facts = append(facts, t.fact(pod.Spec.NodeName, t.class(pod)+" has yet to start"))
	}
	for _, owner := range t.creators() {
		facts = append(facts, t.fact("", owner.Key+" could create a Pod"))
	}
	return facts
}

// ownerOf names a Pod's controller, or the Pod if it has none. No run has another name for it.
func ownerOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return pod.Namespace + "/" + owner.Kind + "/" + owner.Name
	}
	return pod.Namespace + "/Pod/" + cmp.Or(pod.GenerateName, pod.Name)
}

// workloadOf is the same for the old and the new Pods of a rollout.
func (t *Turns) workloadOf(pod *corev1.Pod) string {
	if deployment := t.deploymentOf(pod); deployment != nil {
		return pod.Namespace + "/" + deployment.Kind + "/" + deployment.Name
	}
	return ownerOf(pod)
}

func (t *Turns) deploymentOf(pod *corev1.Pod) *metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "ReplicaSet" {
		if set := t.Journal.ByUID(owner.UID); set != nil {
			return metav1.GetControllerOfNoCopy(set.Object())
		}
	}
	return nil
}

// targetOf is the node that a DaemonSet has made a Pod for.
func targetOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != "DaemonSet" || pod.Spec.Affinity == nil {
		return ""
	}
	required := ptr.Deref(pod.Spec.Affinity.NodeAffinity, corev1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	for _, term := range ptr.Deref(required, corev1.NodeSelector{}).NodeSelectorTerms {
		if len(term.MatchFields) > 0 && len(term.MatchFields[0].Values) == 1 {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}

// class is equal for Pods that differ only in their node and in what was generated for them.
func (t *Turns) class(pod *corev1.Pod) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.coarse {
		return ownerOf(pod)
	}
	if _, known := t.classes[pod]; !known {
		t.classes[pod] = classOf(pod)
	}
	return t.classes[pod]
}

func classOf(pod *corev1.Pod) string {
	podLabels, spec := maps.Clone(pod.Labels), pod.Spec
	// The API server copies these from the node.
	delete(podLabels, corev1.LabelTopologyZone)
	delete(podLabels, corev1.LabelTopologyRegion)
	spec.NodeName = ""
	if targetOf(pod) != "" {
		spec.Affinity = &corev1.Affinity{PodAffinity: spec.Affinity.PodAffinity, PodAntiAffinity: spec.Affinity.PodAntiAffinity}
	}
	encoded, _ := json.Marshal(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: spec}) // a Pod always encodes
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		encoded = bytes.ReplaceAll(encoded, []byte(owner.UID), nil)
	}
	digest := sha256.Sum256(tokenVolume.ReplaceAll(encoded, nil))
	return fmt.Sprintf("%s %x", ownerOf(pod), digest[:6])
}

var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

// sorted puts Pods in an order that depends on no generated name, the highest priority first.
func (t *Turns) sorted(pods []*corev1.Pod) []*corev1.Pod {
	keys := make(map[*corev1.Pod]string, len(pods))
	for _, pod := range pods {
		keys[pod] = t.class(pod) + " " + cmp.Or(pod.Spec.NodeName, targetOf(pod))
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		priority := cmp.Compare(corev1helpers.PodPriority(b), corev1helpers.PodPriority(a))
		return cmp.Or(priority, cmp.Compare(keys[a], keys[b]), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// distinct keeps one of each run of sorted Pods that have the same class and node.
func (t *Turns) distinct(pods []*corev1.Pod) []*corev1.Pod {
	return slices.CompactFunc(slices.Clone(pods), func(a, b *corev1.Pod) bool { return t.presentFact(a) == t.presentFact(b) })
}
