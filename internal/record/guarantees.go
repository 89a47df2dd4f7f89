package record

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// guarantee is a hard rule of a Pod template, as the one field of an expectation that states it.
type guarantee struct {
	spread          *scenario.Spread
	with, apartFrom *scenario.Relation
}

// templateOf finds the Pod template that a workload was last applied with.
func (r *recorder) templateOf(id result.ObjectID) (template corev1.PodTemplateSpec) {
	kind, _ := workload.KindNamed(id.Kind)
	for _, step := range slices.Backward(r.steps) {
		apply, _ := step.Action.(scenario.Apply)
		for _, object := range slices.Backward(apply.Objects) {
			namespace := cmp.Or(object.GetNamespace(), step.Namespace, metav1.NamespaceDefault)
			if object.GetKind() == id.Kind && object.GetName() == id.Name && namespace == id.Namespace {
				content, _, _ := unstructured.NestedMap(object.Object, kind.Template...)
				// The API server has taken it.
				_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &template)
				return template
			}
		}
	}
	return template
}

func (r *recorder) guaranteesOf(id result.ObjectID) (all []guarantee) {
	template := r.templateOf(id)
	selectorOf := func(written *metav1.LabelSelector) (selector labels.Selector, own bool) {
		selector, err := metav1.LabelSelectorAsSelector(written)
		if err != nil || written == nil {
			return nil, false
		}
		return selector, selector.Matches(labels.Set(template.Labels))
	}
	terms := func(required []corev1.PodAffinityTerm, apart bool) {
		for _, term := range required {
			selector, own := selectorOf(term.LabelSelector)
			namespaces := term.Namespaces
			if len(namespaces) == 0 || slices.Contains(namespaces, id.Namespace) {
				namespaces = []string{id.Namespace}
			}
			others := &scenario.Relation{By: term.TopologyKey, Pods: scenario.PodSet{Selector: selector}}
			if namespaces[0] != cmp.Or(r.step.Namespace, metav1.NamespaceDefault) {
				others.Pods.Namespace = namespaces[0]
			}
			switch own = own && namespaces[0] == id.Namespace; {
			case own && apart:
				all = append(all, guarantee{spread: &scenario.Spread{By: term.TopologyKey, MaxPerDomain: new(1)}})
			case own:
				all = append(all, guarantee{spread: &scenario.Spread{By: term.TopologyKey, Domains: new(between([]int{1}))}})
			case selector == nil || selector.Empty():
			case apart:
				all = append(all, guarantee{apartFrom: others})
			default:
				all = append(all, guarantee{with: others})
			}
		}
	}
	affinity := ptr.Deref(template.Spec.Affinity, corev1.Affinity{})
	terms(ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution, true)
	terms(ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution, false)
	for _, constraint := range template.Spec.TopologySpreadConstraints {
		if _, own := selectorOf(constraint.LabelSelector); own && constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			all = append(all, guarantee{spread: &scenario.Spread{By: constraint.TopologyKey, MaxSkew: new(int(constraint.MaxSkew))}})
		}
	}
	return all
}

// tryGuarantees states those that hold. It returns an expectation for each whose field was taken.
func (d *draft) tryGuarantees() (more []scenario.Expectation) {
	counts := d.e
	counts.Because = nil
	for _, g := range d.guaranteesOf(d.id) {
		alone := counts
		alone.Spread, alone.With, alone.ApartFrom = g.spread, g.with, g.apartFrom
		switch {
		case !d.holds(d.id, &alone):
		case g.spread != nil && d.e.Spread != nil, g.with != nil && d.e.With != nil, g.apartFrom != nil && d.e.ApartFrom != nil:
			more = append(more, &alone)
		default:
			d.e.Spread, d.e.With, d.e.ApartFrom = cmp.Or(d.e.Spread, g.spread), cmp.Or(d.e.With, g.with), cmp.Or(d.e.ApartFrom, g.apartFrom)
		}
	}
	return more
}
