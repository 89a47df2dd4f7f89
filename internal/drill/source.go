package drill

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// rule is a place in a workload's manifests. The zero value is the workload itself.
type rule struct {
	// object is a path from its root, and pod one from its Pods' spec.
	object, pod []string
	// budget stands for its disruption budget.
	budget bool
	// otherwise is for a workload that has no such thing.
	otherwise *rule
}

// ruleOf goes by the last filter that refused a Pod, since the nodes that got that far were otherwise fit.
func ruleOf(causes []result.Cause) rule {
	rules := map[result.Cause]rule{
		result.CausePodAntiAffinity: {pod: []string{"affinity", "podAntiAffinity"}},
		result.CausePodAffinity:     {pod: []string{"affinity", "podAffinity"}},
		result.CauseTopologySpread:  {pod: []string{"topologySpreadConstraints"}},
		result.CauseVolume:          {object: []string{"spec", "volumeClaimTemplates"}, otherwise: &rule{pod: []string{"volumes"}}},
		result.CauseResources:       {pod: []string{"containers", "0", "resources"}},
		result.CausePorts:           {pod: []string{"containers", "0", "ports"}},
		result.CauseNodeAffinity:    {pod: []string{"affinity", "nodeAffinity"}, otherwise: &rule{pod: []string{"nodeSelector"}}},
	}
	for _, cause := range slices.Backward(result.Causes()) {
		if found, known := rules[cause]; known && slices.Contains(causes, cause) {
			return found
		}
	}
	return rule{}
}

// applied lists the scenario's objects of a kind and namespace, the latest first.
func (d *driller) applied(kind, namespace string) (objects []scenario.Object) {
	for _, step := range d.scenario.Steps {
		apply, _ := step.Action.(scenario.Apply)
		for _, object := range apply.Known() {
			if object.GetKind() == kind && cmp.Or(object.GetNamespace(), step.Namespace, metav1.NamespaceDefault) == namespace {
				objects = append(objects, object)
			}
		}
	}
	slices.Reverse(objects)
	return objects
}

// locate finds where a rule is written.
func (d *driller) locate(id result.ObjectID, r rule) result.Position {
	objects := d.applied(id.Kind, id.Namespace)
	at := slices.IndexFunc(objects, func(object scenario.Object) bool { return object.GetName() == id.Name })
	if at < 0 {
		return result.Position{}
	}
	object := objects[at]
	kind, _ := workload.KindNamed(id.Kind)
	for next := &r; next != nil; next = next.otherwise {
		if next.budget {
			podLabels, _, _ := unstructured.NestedStringMap(object.Object, slices.Concat(kind.Template, []string{"metadata", "labels"})...)
			if source, found := d.budgetOf(id.Namespace, podLabels); found {
				return source
			}
		}
		path := next.object
		if next.pod != nil {
			path = slices.Concat(kind.PodSpec(), next.pod)
		}
		if source, found := d.locator.Find(object, path, d.scenario.Files); found {
			return source
		}
	}
	return object.Source
}

func (d *driller) budgetOf(namespace string, podLabels labels.Set) (result.Position, bool) {
	for _, object := range d.applied("PodDisruptionBudget", namespace) {
		var budget policyv1.PodDisruptionBudget
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &budget) != nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || !selector.Matches(podLabels) {
			continue
		}
		for _, key := range []string{"minAvailable", "maxUnavailable"} {
			if source, found := d.locator.Find(object, []string{"spec", key}, d.scenario.Files); found {
				return source, true
			}
		}
		return object.Source, true
	}
	return result.Position{}, false
}
