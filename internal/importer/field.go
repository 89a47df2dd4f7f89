package importer

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// field is the nodes and workloads of a trial run.
type field struct {
	nodes    []string
	labels   map[string]labels.Set
	capacity map[string]map[corev1.ResourceName]float64
	// workloads are in the order in which they were applied.
	workloads []*trialWorkload
	// areas numbers the sets of open nodes, and overlaps remembers which of them meet.
	areas    map[string]int
	overlaps map[[2]int]bool
}

// trialWorkload is a workload as the trial run saw it.
type trialWorkload struct {
	id                        result.ObjectID
	live                      *liveWorkload
	place, area               int
	pods                      []*result.Pod
	desired, running, pending int
	// open has the nodes that no fixed cause rules out, and usable those of them that are large enough.
	open, usable []string
	needs        map[corev1.ResourceName]float64
	hostPorts    []string
	// repels selects the Pods that it cannot share a node with.
	repels []labels.Selector
	// entangled is set if it has a rule whose worst case is not bounded here.
	entangled bool
	assured   *bool
}

// thousandths are whole numbers, so that their sums are exact.
func thousandths(text string) float64 {
	amount, _ := quantity.ParseQuantity(text) // The API server wrote it.
	return float64(amount.MilliValue())
}

func newField(workloads []*liveWorkload, seen *result.Cluster) *field {
	f := &field{labels: map[string]labels.Set{}, capacity: map[string]map[corev1.ResourceName]float64{}, areas: map[string]int{}, overlaps: map[[2]int]bool{}}
	for _, node := range seen.Nodes {
		f.nodes, f.labels[node.Name], f.capacity[node.Name] = append(f.nodes, node.Name), node.Labels, map[corev1.ResourceName]float64{}
		for name, amount := range node.Allocatable {
			f.capacity[node.Name][corev1.ResourceName(name)] = thousandths(amount)
		}
	}
	slices.Sort(f.nodes)
	byID := map[result.ObjectID]*trialWorkload{}
	for i, w := range workloads {
		f.workloads = append(f.workloads, &trialWorkload{id: idOf(w.object), live: w, place: i})
		byID[f.workloads[i].id] = f.workloads[i]
	}
	for _, w := range seen.Workloads {
		if t := byID[w.ID]; t != nil {
			t.desired = w.Desired
		}
	}
	for i, pod := range seen.Pods {
		if t := byID[workload.Of(&pod)]; t != nil {
			t.pods = append(t.pods, &seen.Pods[i])
		}
	}
	var wide []labels.Selector
	for _, t := range f.workloads {
		f.measure(t)
		wide = append(wide, t.readRules()...)
	}
	for _, t := range f.workloads {
		t.entangled = t.entangled || selectsAny(wide, t)
	}
	return f
}

func (f *field) measure(t *trialWorkload) {
	t.needs = map[corev1.ResourceName]float64{corev1.ResourcePods: thousandths("1")}
	open := map[string]bool{}
	for _, pod := range t.pods {
		switch pod.State {
		case result.Running:
			t.running++
		case result.Pending:
			t.pending++
		default:
		}
		shut := pod.Shut()
		for _, node := range f.nodes {
			_, isShut := slices.BinarySearch(shut, node)
			open[node] = open[node] || !isShut || node == pod.Node
		}
	}
	if len(t.pods) > 0 {
		for demand := range strings.FieldsSeq(t.pods[0].Demands) {
			switch name, amount, _ := strings.Cut(demand, "="); {
			case name == "hostPort":
				t.hostPorts = append(t.hostPorts, amount)
			case name != "priority" && thousandths(amount) > 0:
				t.needs[corev1.ResourceName(name)] = thousandths(amount)
			}
		}
	}
	t.open = slices.DeleteFunc(slices.Clone(f.nodes), func(node string) bool { return !open[node] })
	t.usable = slices.DeleteFunc(slices.Clone(t.open), func(node string) bool {
		for name, need := range t.needs {
			if need > f.capacity[node][name] {
				return true
			}
		}
		return false
	})
	key := strings.Join(t.open, " ")
	if _, known := f.areas[key]; !known {
		f.areas[key] = len(f.areas)
	}
	t.area = f.areas[key]
}

// readRules returns the selectors of the Pods that it keeps from more than a node.
func (t *trialWorkload) readRules() (wide []labels.Selector) {
	spec := &t.live.pod.Spec
	_, claims := t.live.object.Object["spec"].(map[string]any)["volumeClaimTemplates"]
	t.entangled = claims ||
		slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }) ||
		slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }) ||
		spec.Affinity != nil && spec.Affinity.PodAffinity != nil && len(spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	for _, term := range spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		plain := term.TopologyKey == corev1.LabelHostname && len(term.Namespaces)+len(term.MatchLabelKeys)+len(term.MismatchLabelKeys) == 0 && term.NamespaceSelector == nil
		switch {
		case err != nil:
		case plain:
			t.repels = append(t.repels, selector)
		default:
			t.entangled, wide = true, append(wide, selector)
		}
	}
	return wide
}

func selectsAny(selectors []labels.Selector, t *trialWorkload) bool {
	return slices.ContainsFunc(selectors, func(selector labels.Selector) bool {
		return slices.ContainsFunc(t.pods, func(pod *result.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
	})
}

// excludes reports whether its Pods keep the other's off their nodes.
func (t *trialWorkload) excludes(other *trialWorkload) bool {
	return t.id.Namespace == other.id.Namespace && selectsAny(t.repels, other) ||
		slices.ContainsFunc(t.hostPorts, func(port string) bool { return slices.Contains(other.hostPorts, port) })
}

func (f *field) overlap(a, b *trialWorkload) bool {
	key := [2]int{a.area, b.area}
	meet, known := f.overlaps[key]
	if !known {
		meet = slices.ContainsFunc(a.open, func(node string) bool {
			_, found := slices.BinarySearch(b.open, node)
			return found
		})
		f.overlaps[key] = meet
	}
	return meet
}
